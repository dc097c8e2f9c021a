// Zoom and search for a flame graph. Names reach the page only as text nodes.
(() => {
	'use strict';
	const SVG = 'http://www.w3.org/2000/svg', HTML = 'http://www.w3.org/1999/xhtml';
	const SLACK = 1e-7; // places are rounded
	const numbers = text => text.split(' ').map(Number);
	const graph = document.getElementById('frames');
	const details = document.getElementById('details');
	const [margin, width, padding, character, gap] = numbers(graph.dataset.layout);

	// In depth-first order. A frame's start and share are fractions of the whole.
	const frames = new Map(Array.from(graph.children, group => {
		const [start, share, depth] = numbers(group.dataset.at);
		const [title, box, label] = group.children;
		return [group, { start, share, depth, title, box, label, name: group.dataset.name }];
	}));

	function add(parent, space, tag, attributes) {
		const element = parent.appendChild(document.createElementNS(space, tag));
		for (const [key, value] of Object.entries(attributes))
			element.setAttribute(key, value);
		return element;
	}

	// The controls stand to the right of the title.
	const page = document.documentElement, left = margin + width - 180;
	const y = Number(document.getElementById('title').getAttribute('y'));
	const holder = add(page, SVG, 'foreignObject', { x: left, y: y - 16, width: 180, height: 26 });
	const query = add(holder, HTML, 'input', { id: 'search', placeholder: 'Search (press /)',
		style: 'box-sizing:border-box;width:100%;font:12px monospace;padding:3px' });
	const matched = add(page, SVG, 'text', { id: 'matched', x: left - 8, y, 'text-anchor': 'end' });
	const reset = add(page, SVG, 'text', { id: 'reset', class: 'hidden', x: left - 215, y });
	reset.textContent = 'Reset zoom';

	function place(frame, start, share) {
		const x = margin + start * width, letters = Array.from(frame.name);
		const room = Math.floor((share * width - 2 * padding) / character);
		frame.box.setAttribute('x', x);
		frame.box.setAttribute('width', share * width - Math.min(gap, share * width / 4));
		frame.label.setAttribute('x', x + padding);
		frame.label.textContent = letters.length <= room ? frame.name :
			room >= 3 ? letters.slice(0, room - 2).join('') + '..' : '';
	}

	const holds = (outer, inner) => inner.start >= outer.start - SLACK &&
		inner.start + inner.share <= outer.start + outer.share + SLACK;

	function zoom(to = { start: 0, share: 1, depth: 0 }) {
		for (const [group, frame] of frames) {
			const above = frame.depth < to.depth && holds(frame, to);
			const within = frame.depth >= to.depth && holds(to, frame);
			group.classList.toggle('above', above);
			group.classList.toggle('hidden', !above && !within);
			if (above)
				place(frame, 0, 1);
			else if (within)
				place(frame, (frame.start - to.start) / to.share, frame.share / to.share);
		}
		reset.classList.toggle('hidden', !to.depth);
	}

	// What is no regular expression, such as "operator[", is looked for as it stands.
	function matcher(text) {
		try {
			const pattern = new RegExp(text);
			return name => pattern.test(name) || name.includes(text);
		} catch {
			return name => name.includes(text);
		}
	}

	function search() {
		const matches = matcher(query.value);
		let share = 0, end = 0;
		for (const [group, frame] of frames) {
			const found = query.value !== '' && frame.depth > 0 && matches(frame.name);
			group.classList.toggle('match', found);
			if (found && frame.start >= end - SLACK) {
				share += frame.share;
				end = frame.start + frame.share;
			}
		}
		matched.textContent = query.value && `Matched: ${(100 * share).toFixed(2)}%`;
	}

	const hint = details.textContent = `Click a frame to zoom. ${details.textContent}`;
	const frameOf = event => frames.get(event.target.parentNode);
	graph.addEventListener('click', event => zoom(frameOf(event)));
	graph.addEventListener('mouseover', event => {
		details.textContent = frameOf(event).title.textContent;
	});
	graph.addEventListener('mouseout', () => { details.textContent = hint; });
	reset.addEventListener('click', () => zoom());
	query.addEventListener('input', search);
	window.addEventListener('keydown', event => {
		if (event.key === 'Escape') {
			query.value = '';
			query.blur();
			search();
			zoom();
		} else if (event.key === '/' && event.target !== query) {
			event.preventDefault();
			query.focus();
		}
	});
})();
