// What all parts of the page use. Users' text reaches the page only as text nodes.
'use strict';

const SVG_SPACE = 'http://www.w3.org/2000/svg';

/** @typedef {Record<string, string | number | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes those that are functions listen for the event of their name
 * @param {(Node | string)[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
	for (const [key, value] of Object.entries(attributes)) {
		if (typeof value === 'function')
			element.addEventListener(key, value);
		else
			element.setAttribute(key, String(value));
	}
	element.append(...children);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, ...children) {
	return fill(document.createElementNS(SVG_SPACE, tag), attributes, children);
}

/** What the reader has chosen to see. It lives in the URL's fragment, so a link keeps it. */
const state = {
	values: new URLSearchParams(location.hash.slice(1)),
	/** @type {(() => void)[]} */
	watchers: [],

	/** @param {string} key */
	get(key) {
		return this.values.get(key) || '';
	},

	/** @param {Record<string, string | number>} changes an empty value removes its key */
	set(changes) {
		for (const [key, value] of Object.entries(changes)) {
			if (value === '')
				this.values.delete(key);
			else
				this.values.set(key, String(value));
		}
		history.replaceState(null, '', `#${this.values}`);
		this.watchers.forEach(watcher => watcher());
	},

	/**
	 * Calls `draw` now, and whenever one of `keys` changes.
	 * @param {string[]} keys
	 * @param {() => void} draw
	 */
	watch(keys, draw) {
		/** @type {string | undefined} */
		let last;
		const watcher = () => {
			const now = JSON.stringify(keys.map(key => this.get(key)));
			if (now !== last)
				draw();
			last = now;
		};
		this.watchers.push(watcher);
		watcher();
	},
};

window.addEventListener('hashchange', () => {
	state.values = new URLSearchParams(location.hash.slice(1));
	state.set({});
});

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function isDark() {
	return state.get('theme') ? state.get('theme') === 'dark' : systemIsDark.matches;
}

/** @param {string} name of a custom property in page.css */
function colour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Calls `draw` whenever a canvas in `box` would be out of date.
 * @param {Element} box
 * @param {() => void} draw
 */
function redrawWith(box, draw) {
	let width = 0;
	new ResizeObserver(() => {
		if (width !== box.clientWidth)
			requestAnimationFrame(draw);
		width = box.clientWidth;
	}).observe(box);
	systemIsDark.addEventListener('change', draw);
	state.watch(['theme'], draw);
}

/**
 * Clears and sizes a canvas, so that it is sharp on any screen.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function freshPen(canvas, width, height) {
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	pen.scale(devicePixelRatio, devicePixelRatio);
	return pen;
}

/** @type {Record<string, [number, string[]]>} */
const MULTIPLES = {
	ns: [1000, ['ns', 'µs', 'ms', 's']],
	B: [1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']],
};

/**
 * @param {number} value
 * @param {string} unit such as "ns", "B/s" or "cycles"
 */
function amount(value, unit) {
	const head = unit.split('/')[0];
	const [step, names] = head === 'ns' || head === 'B' ? MULTIPLES[head] : [1, [head]];
	let level = 0;
	for (; level + 1 < names.length && Math.abs(value) >= step; level++)
		value /= step;
	const digits = Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
	return `${value.toLocaleString('en', digits)} ${names[level]}${unit.slice(head.length)}`.trim();
}

/** @param {number} share */
function percent(share) {
	return `${(100 * (share || 0)).toFixed(2)}%`;
}

/** @param {number} change in percent */
function signed(change) {
	return `${change > -0.05 ? '+' : '-'}${Math.abs(change).toFixed(1)}%`;
}

/**
 * About `count` round numbers from `low` to `high`.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticks(low, high, count) {
	const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find(multiple => multiple * power >= rough) || 10);
	const first = Math.ceil(low / step);
	return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
