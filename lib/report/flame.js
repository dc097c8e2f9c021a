// Zoom and search for a flame graph, as wide as its window. Names reach the page only as text nodes.
(() => {
	'use strict';
	const SVG = 'http://www.w3.org/2000/svg', HTML = 'http://www.w3.org/1999/xhtml';
	const SLACK = 1e-7; // places are rounded
	const NARROWEST = 1200; // the title and the notes are broken into lines for this width
	const numbers = (/** @type {Element} */ element, /** @type {string} */ key) =>
		(element.getAttribute(key) || '').split(' ').map(Number);
	const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
	const page = document.documentElement, graph = byId('frames'), details = byId('details');
	const [margin, padding, character, gap] = numbers(graph, 'data-layout');
	const height = numbers(page, 'viewBox')[3];

	/**
	 * @typedef {{ start: number, share: number, depth: number }} Place as fractions of the whole
	 * @typedef {Place & { title: Element, box: Element, label: Element, name: string }} Frame
	 * @type {Map<Node | null, Frame>} in depth-first order
	 */
	const frames = new Map(Array.from(graph.children, group => {
		const [start, share, depth] = numbers(group, 'data-at');
		const [title, box, label] = group.children;
		return [group, { start, share, depth, title, box, label, name: group.getAttribute('data-name') || '' }];
	}));
	const whole = { start: 0, share: 1, depth: 0 };
	let zoomed = whole, width = 0;

	/**
	 * @param {Element} element
	 * @param {Record<string, string | number>} attributes
	 */
	function set(element, attributes) {
		for (const [key, value] of Object.entries(attributes))
			element.setAttribute(key, String(value));
		return element;
	}

	// The controls stand to the right of the title.
	const [y] = numbers(byId('title'), 'y');
	const controls = page.appendChild(document.createElementNS(SVG, 'g'));
	const add = (/** @type {string} */ tag) => controls.appendChild(document.createElementNS(SVG, tag));
	const query = /** @type {HTMLInputElement} */ (set(document.createElementNS(HTML, 'input'), {
		id: 'search', placeholder: 'Search (press /)',
		style: 'box-sizing:border-box;width:100%;font:12px monospace;padding:3px',
	}));
	set(add('foreignObject'), { x: -180, y: y - 16, width: 180, height: 26 }).append(query);
	const matched = set(add('text'), { id: 'matched', x: -188, y, 'text-anchor': 'end' });
	const reset = set(add('text'), { id: 'reset', class: 'hidden', x: -395, y });
	reset.textContent = 'Reset zoom';

	/**
	 * @param {Frame} frame
	 * @param {number} start
	 * @param {number} share
	 */
	function place(frame, start, share) {
		const x = margin + start * width, letters = Array.from(frame.name);
		const room = Math.floor((share * width - 2 * padding) / character);
		set(frame.box, { x, width: share * width - Math.min(gap, share * width / 4) });
		set(frame.label, { x: x + padding }).textContent = letters.length <= room ? frame.name :
			room >= 3 ? letters.slice(0, room - 2).join('') + '..' : '';
	}

	/** @type {(outer: Place, inner: Place) => boolean} */
	const holds = (outer, inner) => inner.start >= outer.start - SLACK &&
		inner.start + inner.share <= outer.start + outer.share + SLACK;

	function zoom(to = whole) {
		zoomed = to;
		for (const frame of frames.values()) {
			const group = /** @type {Element} */ (frame.box.parentNode);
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

	// A wide window gives more room for names. In a narrow one the whole picture shrinks.
	function fit() {
		const room = page.getBoundingClientRect().width, across = Math.max(room, NARROWEST);
		if (width === across - 2 * margin && room === across)
			return;
		width = across - 2 * margin;
		set(page, { viewBox: `0 0 ${across} ${height}`, height: height * room / across });
		set(controls, { transform: `translate(${margin + width})` });
		zoom(zoomed);
	}

	function search() {
		const matches = matcher(query.value);
		let share = 0, end = 0;
		for (const frame of frames.values()) {
			const found = query.value !== '' && frame.depth > 0 && matches(frame.name);
			/** @type {Element} */ (frame.box.parentNode).classList.toggle('match', found);
			if (found && frame.start >= end - SLACK) {
				share += frame.share;
				end = frame.start + frame.share;
			}
		}
		matched.textContent = query.value && `Matched: ${(100 * share).toFixed(2)}%`;
	}

	const hint = details.textContent = `Click a frame to zoom. ${details.textContent}`;
	const frameOf = (/** @type {Event} */ event) =>
		/** @type {Frame} */ (frames.get(/** @type {Node} */ (event.target).parentNode));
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
	window.addEventListener('resize', fit);
	fit();
	fit(); // the height may have brought a scroll bar
})();
