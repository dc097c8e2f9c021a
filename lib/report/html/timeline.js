// A lane for each thread. Choosing a range or a thread filters the rest of the page.
'use strict';

const LANE = 20, AXIS = 18;

class Timeline {
	/**
	 * @param {Profile} profile
	 * @param {TimelineData} data
	 * @param {HTMLElement} section
	 */
	constructor(profile, data, section) {
		this.profile = profile;
		this.data = data;
		/** @type {number | undefined} where a drag began */
		this.anchor = undefined;
		this.axis = html('canvas');
		this.canvas = html('canvas', { role: 'img', 'aria-label': 'What each thread did over time' });
		this.shade = html('div', { class: 'shade' });
		/** @type {HTMLElement} */
		this.lanes = html('div', {
			id: 'lanes',
			pointerdown: event => {
				this.anchor = this.timeAt(event);
				this.lanes.setPointerCapture(event.pointerId);
			},
			pointermove: event => this.anchor === undefined || this.mark(this.dragged(event)),
			pointerup: event => this.finish(event),
			pointercancel: () => {
				this.anchor = undefined;
				this.mark(profile.range());
			},
		}, this.canvas, this.shade);
		const names = html('div', { class: 'threads' }, ...profile.lanes.map((lane, i) => this.thread(lane.name, i)));
		section.append(this.toolbar(), html('div', { class: 'timeline' },
			html('div', { class: 'axis' }), html('div', { class: 'axis' }, this.axis), names, this.lanes));
		state.watch(Profile.filters, () => this.mark(profile.range()));
		redrawWith(this.lanes, () => this.paint());
	}

	/**
	 * @param {string} name
	 * @param {number} index
	 */
	thread(name, index) {
		const isChosen = () => state.get('thread') === String(index);
		const button = html('button', { title: name, click: () => state.set({ thread: isChosen() ? '' : index }) }, name);
		state.watch(['thread'], () => button.setAttribute('aria-pressed', String(isChosen())));
		return button;
	}

	/**
	 * @param {string} key
	 * @param {string} title
	 */
	bound(key, title) {
		/** @type {HTMLInputElement} */
		const input = html('input', {
			id: key, type: 'number', min: 0, step: 'any', change: () => state.set({ [key]: input.value }),
		});
		state.watch([key], () => {
			input.value = state.get(key);
		});
		return html('label', {}, title, input);
	}

	toolbar() {
		const { profile, data } = this, summary = html('output', { id: 'selected' });
		const clear = html('button', { id: 'clear', click: () => state.set({ from: '', to: '', thread: '' }) }, 'Show all');
		const seen = new Set(profile.lanes.flatMap(lane => lane.samples.map(sample => sample.state)));
		const key = data.states.filter((_, i) => seen.has(i)).map(name => html('span', { class: `key ${name}` }, name));
		state.watch(Profile.filters, () => {
			const doubt = data.kept < data.seen ? `, estimated from 1 in ${Math.round(data.seen / data.kept)} samples` : '';
			summary.value = profile.filtered ? `${profile.show(profile.total)} selected${doubt}` : 'Drag to select a range';
			clear.hidden = !profile.filtered;
		});
		return html('div', { class: 'toolbar' }, html('h2', {}, 'Threads'), clear, summary, ...key,
			this.bound('from', 'From'), this.bound('to', 'to'), 'ms');
	}

	/** @param {PointerEvent} event */
	timeAt({ clientX }) {
		const { left, width } = this.lanes.getBoundingClientRect();
		return Math.min(1, Math.max(0, (clientX - left) / width)) * this.data.length;
	}

	/** @param {PointerEvent} event */
	dragged(event) {
		return [this.anchor || 0, this.timeAt(event)].sort((a, b) => a - b);
	}

	/** @param {PointerEvent} event */
	finish(event) {
		if (this.anchor === undefined)
			return;
		const [from, to] = this.dragged(event).map(time => Math.round(time) / 1000);
		const isClick = 1000 * (to - from) * this.lanes.clientWidth < 3 * this.data.length;
		this.anchor = undefined;
		state.set(isClick ? { from: '', to: '' } : { from, to });
		this.mark(this.profile.range());
	}

	/** @param {number[]} range */
	mark(range) {
		const [from, to] = range.map(time => Math.min(1, time / this.data.length));
		this.shade.hidden = from <= 0 && to >= 1;
		this.shade.style.left = percent(from);
		this.shade.style.width = percent(Math.max(0, to - from));
	}

	/**
	 * For each state, how much falls on each pixel: as a share of its time, if weights are times.
	 * @param {Sample[]} samples
	 * @param {number} width
	 */
	density(samples, width) {
		const columns = this.data.states.map(() => new Float64Array(width + 1)), scale = width / this.data.length;
		for (const { time, state, weight } of samples) {
			const start = time * scale, end = Math.min(width, start + weight / 1000 * scale);
			if (this.profile.data.unit !== 'ns')
				columns[state][Math.floor(start)] += weight;
			for (let x = Math.floor(start); this.profile.data.unit === 'ns' && x < end; x++)
				columns[state][x] += Math.min(end, x + 1) - Math.max(start, x);
		}
		return columns;
	}

	paint() {
		const width = this.lanes.clientWidth, { lanes } = this.profile;
		const pen = freshPen(this.canvas, width, lanes.length * LANE), ruler = freshPen(this.axis, width, AXIS);
		const densities = lanes.map(lane => this.density(lane.samples, width));
		const full = this.profile.data.unit === 'ns' ? 1 : Math.max(...densities.map(([running]) => Math.max(...running)));
		densities.forEach((columns, lane) => {
			const filled = new Float64Array(width + 1);
			columns.forEach((column, state) => {
				pen.fillStyle = colour(this.data.states[state]);
				column.forEach((value, x) => {
					const height = Math.min(LANE - 3 - filled[x], value && Math.max(1, (LANE - 3) * value / full));
					filled[x] += height;
					if (height)
						pen.fillRect(x, (lane + 1) * LANE - 1 - filled[x], 1, height);
				});
			});
		});
		ruler.font = `11px ${colour('sans')}`;
		ruler.fillStyle = colour('faint');
		for (const time of ticks(0, this.data.length, width / 110)) {
			const x = Math.floor(time * width / this.data.length);
			ruler.fillRect(x, 4, 1, AXIS - 4);
			if (x + 45 < width)
				ruler.fillText(time ? amount(1000 * time, 'ns') : '0', x + 4, 13);
		}
	}
}
