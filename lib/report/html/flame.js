// The flame graph. Its tree is built only as far as it is drawn, and hangs from the top.
'use strict';

const ROW = 19;

/** Hue and saturation for a program, a library, the kernel, what has no name, and a label. */
const KIND_COLOURS = [[8, 80], [34, 85], [192, 55], [220, 6], [220, 12]];

class Frame {
	/**
	 * @param {Profile} profile
	 * @param {Frame | null} parent
	 * @param {number} id of its function
	 */
	constructor(profile, parent, id) {
		this.profile = profile;
		this.parent = parent;
		this.id = id;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {number[]} */
		this.stacks = [];
		this.weight = this.base = this.variance = 0;
		/** @type {Frame[] | null} */
		this.found = null;
	}

	/** @param {number} index */
	add(index) {
		this.stacks.push(index);
		this.weight += this.profile.weights[index];
		this.base += this.profile.stacks[index].base;
		this.variance += this.profile.stacks[index].variance;
	}

	/** @returns {Frame[]} */
	get children() {
		if (this.found)
			return this.found;
		const { functions, stacks } = this.profile, inverted = state.get('inverted');
		/** @type {Map<number, Frame>} */
		const byId = new Map();
		for (const index of this.stacks) {
			const { frames, self } = stacks[index];
			const id = frames[inverted ? self - this.depth : this.depth];
			if (id === undefined)
				continue;
			const child = byId.get(id) || new Frame(this.profile, this, id);
			byId.set(id, child);
			child.add(index);
		}
		/** @type {(a: Frame, b: Frame) => number} */
		const byName = (a, b) => functions[a.id].name < functions[b.id].name ? -1 : 1;
		this.found = [...byId.values()].filter(child => child.weight);
		return this.found.sort(inverted ? (a, b) => b.weight - a.weight : byName);
	}

	get name() {
		return this.parent ? this.profile.functions[this.id].name : 'all';
	}

	/** @returns {Frame[]} from the root to this one */
	get path() {
		const path = [];
		for (let frame = /** @type {Frame | null} */ (this); frame; frame = frame.parent)
			path.push(frame);
		return path.reverse();
	}

	/** 0 if it may be the luck of sampling. */
	get change() {
		const { functions, data } = this.profile, change = this.weight - this.base;
		const sigmas = this.parent && functions[this.id].sigmas || data.sigmas;
		return Math.abs(change) > sigmas[Number(change > 0)] * Math.sqrt(this.variance) ? change : 0;
	}

	describe() {
		const { profile } = this;
		const facts = [profile.show(this.weight), percent(this.weight / profile.total)];
		if (profile.data.differential)
			facts.push(this.base ? `${signed(100 * (this.weight / this.base - 1))} from the base` : 'new');
		if (this.parent && profile.functions[this.id].dso)
			facts.push(profile.functions[this.id].dso);
		return facts.join(' · ');
	}
}

class FlameGraph {
	/**
	 * @param {Profile} profile
	 * @param {HTMLElement} section
	 */
	constructor(profile, section) {
		this.profile = profile;
		this.root = this.zoomed = this.cursor = new Frame(profile, null, -1);
		/** @type {{ frame: Frame, x: number, width: number }[][]} */
		this.rows = [];
		this.canvas = html('canvas', {
			id: 'flame', tabindex: 0, role: 'application',
			'aria-label': 'Flame graph. Arrow keys move, Enter zooms, Escape resets.',
			mousemove: event => this.point(this.frameAt(event)),
			mouseleave: () => this.point(),
			click: event => this.zoom(this.frameAt(event)),
			keydown: event => this.press(event),
			focus: () => this.paint(),
			blur: () => this.paint(),
		});
		this.sheet = html('div', {}, this.canvas);
		/** @type {HTMLElement} */
		this.window = html('div', { class: 'flame-window', scroll: () => this.paint() }, this.sheet);
		this.details = html('p', { id: 'frame', 'aria-live': 'polite' });
		section.append(this.toolbar(), this.details, this.window);
		state.watch([...Profile.filters, 'inverted'], () => this.plant());
		state.watch([...Profile.filters, 'inverted', 'zoom', 'q'], () => this.layOut());
		redrawWith(this.window, () => this.layOut());
	}

	toolbar() {
		/** @type {HTMLInputElement} */
		const search = html('input', {
			id: 'search', type: 'search', placeholder: 'Search (press /)', 'aria-label': 'Search',
			input: () => state.set({ q: search.value }),
		});
		/** @type {HTMLInputElement} */
		const inverted = html('input', {
			id: 'inverted', type: 'checkbox',
			change: () => state.set({ inverted: inverted.checked ? 1 : '', zoom: '' }),
		});
		const reset = html('button', { id: 'reset', click: () => state.set({ zoom: '' }) }, 'Reset zoom');
		const matched = html('output', { id: 'matched' });
		state.watch([...Profile.filters, 'q', 'inverted', 'zoom'], () => {
			search.value = state.get('q');
			inverted.checked = state.get('inverted') !== '';
			reset.hidden = !state.get('zoom');
			matched.value = search.value && `${percent(this.profile.matched() / this.profile.total)} match`;
		});
		window.addEventListener('keydown', event => {
			if (event.key === 'Escape') {
				state.set({ q: '', zoom: '' });
			} else if (event.key === '/' && event.target !== search) {
				event.preventDefault();
				search.focus();
			}
		});
		return html('div', { class: 'toolbar' }, html('h2', {}, 'Flame graph'), reset, matched, search,
			html('label', {}, inverted, 'Inverted'));
	}

	plant() {
		this.root = this.cursor = new Frame(this.profile, null, -1);
		this.profile.stacks.forEach((stack, index) => {
			if (this.profile.weights[index] || stack.base)
				this.root.add(index);
		});
	}

	layOut() {
		const width = this.window.clientWidth, before = this.zoomed;
		this.zoomed = this.root;
		for (const id of state.get('zoom').split('.'))
			this.zoomed = this.zoomed.children.find(child => String(child.id) === id) || this.zoomed;
		this.rows = this.zoomed.path.map(frame => [{ frame, x: 0, width }]);
		for (let row = this.rows[this.zoomed.depth]; row.length;) {
			row = row.flatMap(({ frame, x }) => frame.children.map(child => {
				const box = { frame: child, x, width: width * child.weight / this.zoomed.weight };
				x += box.width;
				return box;
			})).filter(box => box.width >= 0.5);
			this.rows.push(row);
		}
		this.sheet.style.height = `${(this.rows.length - 1) * ROW}px`;
		if (before !== this.zoomed)
			this.window.scrollTop = (this.zoomed.depth - 4) * ROW;
		this.point();
		this.paint();
	}

	/**
	 * @param {Frame} frame
	 * @param {number} greatest the largest change of any frame
	 */
	fillOf(frame, greatest) {
		const f = this.profile.functions[frame.id], dim = isDark() ? 8 : 0;
		if (f && state.get('q') && this.profile.matches[frame.id])
			return colour('match');
		if (this.profile.data.differential && frame.change) {
			const strength = Math.sqrt(Math.abs(frame.change) / greatest);
			return `hsl(${frame.change > 0 ? 2 : 215},80%,${88 - dim - 22 * strength}%)`;
		}
		if (this.profile.data.differential)
			return `hsl(220,10%,${89 - 3 * dim}%)`;

		// A function looks the same wherever it is.
		const [hue, saturation] = KIND_COLOURS[f ? f.kind : KIND_LABEL], tint = (frame.id + 1) * 37 % 23;
		return `hsl(${hue + tint / 2},${saturation - dim}%,${saturation > 20 ? 69 - dim + tint % 8 : 84 - 3 * dim + tint % 4}%)`;
	}

	paint() {
		const top = this.window.scrollTop, height = this.window.clientHeight, ink = colour('label');
		const pen = freshPen(this.canvas, this.window.clientWidth, height);
		const greatest = this.rows.flat().reduce((most, box) => Math.max(most, Math.abs(box.frame.change)), 0);
		pen.font = `12px ${colour('mono')}`;
		pen.strokeStyle = ink;
		pen.lineWidth = 2;
		const letter = pen.measureText('m').width;
		const visible = this.rows.slice(Math.floor(top / ROW), Math.ceil((top + height) / ROW));
		for (const { frame, x, width } of visible.flat()) {
			const y = frame.depth * ROW - top, room = Math.floor((width - 8) / letter);
			pen.globalAlpha = frame.depth < this.zoomed.depth ? 0.45 : 1;
			pen.fillStyle = this.fillOf(frame, greatest);
			pen.fillRect(x, y, width - Math.min(1, width / 4), ROW - 1);
			pen.fillStyle = ink;
			if (room >= 3) {
				const label = frame.name.length > room ? `${frame.name.slice(0, room - 1)}…` : frame.name;
				pen.fillText(label, x + 4, y + 13, width - 6);
			}
			if (frame === this.cursor && this.canvas.matches(':focus-visible'))
				pen.strokeRect(x + 1, y + 1, width - 3, ROW - 3);
		}
	}

	/** @param {MouseEvent} event */
	frameAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.window.scrollTop) / ROW)] || [];
		const box = row.find(({ x, width }) => offsetX >= x && offsetX < x + width);
		return box && box.frame;
	}

	/** @param {Frame} [frame] */
	point(frame) {
		const shown = frame || this.zoomed;
		this.canvas.style.cursor = frame ? 'pointer' : '';
		this.details.replaceChildren(html('code', {}, shown.name), ' ', html('span', {}, shown.describe()));
	}

	/** @param {Frame} [frame] */
	zoom(frame) {
		if (!frame)
			return;
		const zoom = frame.path.slice(1).map(step => step.id).join('.');
		this.cursor = frame;
		state.set(frame.parent ? { zoom, function: frame.id } : { zoom });
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const row = (this.rows[this.cursor.depth] || []).map(box => box.frame);
		const below = (this.rows[this.cursor.depth + 1] || []).map(box => box.frame);
		/** @type {Record<string, Frame | null | undefined>} */
		const moves = {
			ArrowUp: this.cursor.parent,
			ArrowDown: below.filter(frame => frame.parent === this.cursor).sort((a, b) => b.weight - a.weight)[0],
			ArrowLeft: row[row.indexOf(this.cursor) - 1],
			ArrowRight: row[row.indexOf(this.cursor) + 1],
			Enter: this.cursor,
		};
		if (!(event.key in moves))
			return;
		event.preventDefault();
		this.cursor = moves[event.key] || this.cursor;
		if (event.key === 'Enter')
			this.zoom(this.cursor);
		const y = this.cursor.depth * ROW, { scrollTop, clientHeight } = this.window;
		this.window.scrollTop = Math.min(y, Math.max(scrollTop, y + ROW - clientHeight));
		this.point(this.cursor);
		this.paint();
	}
}
