// The charts of a comparison and of a history. charts.c writes their data.
'use strict';

/**
 * @typedef {object} MetricData
 * @property {string} name
 * @property {string} verdict
 * @property {string} unit
 * @property {number[][]} values of the base, and of the target
 * @property {(number | null)[]} change and its interval, in percent
 *
 * @typedef {object} SeriesData
 * @property {string} name
 * @property {string} unit
 * @property {number[][]} points each is a revision, a value and its interval
 * @property {{ verdict: string, from: number, to: number, change: number | null, culprit: string }[]} steps
 */

/**
 * A function from values to pixels, with some room at both ends.
 * @param {number[]} values
 * @param {number} start
 * @param {number} end
 */
function scaleOf(values, start, end) {
	const least = values.reduce((a, b) => Math.min(a, b)), most = values.reduce((a, b) => Math.max(a, b));
	const room = (most - least || Math.abs(most) / 10 || 1) * 0.08, low = least - room, high = most + room;
	return { low, high, place: (/** @type {number} */ value) => start + (end - start) * (value - low) / (high - low) };
}

/**
 * A figure whose picture is drawn anew, in pixels, when its width changes.
 * @param {string} verdict
 * @param {(Node | string)[]} caption
 * @param {number} height
 * @param {(width: number) => Element[]} draw
 */
function figure(verdict, caption, height, draw) {
	const picture = svg('svg', { height, role: 'img' }), text = html('figcaption', {}, ...caption);
	picture.setAttribute('aria-label', text.textContent || '');
	new ResizeObserver(([{ contentRect }]) => picture.replaceChildren(...draw(contentRect.width))).observe(text);
	return html('figure', { class: verdict }, text, picture);
}

/**
 * @param {MetricData} metric
 * @param {number} width
 */
function drawRuns({ values, unit }, width) {
	const { low, high, place } = scaleOf(values.flat(), 52, width - 8);
	const grid = ticks(low, high, width / 110).flatMap(value => [
		svg('line', { class: 'grid', x1: place(value), x2: place(value), y1: 2, y2: 54 }),
		svg('text', { x: Math.min(place(value), width - 28), y: 66, 'text-anchor': 'middle' }, amount(value, unit)),
	]);
	return grid.concat(...['base', 'target'].map((side, row) => [
		svg('text', { x: 0, y: 19 + 26 * row }, side),
		...values[row].map((value, run) => svg('circle',
			{ class: side, cx: place(value), cy: 15 + 26 * row + (run * 7 + 5) % 11 - 5, r: 3.5 },
			svg('title', {}, amount(value, unit)))),
	]));
}

/**
 * An interval that is open runs to the edge.
 * @param {MetricData} metric
 * @param {number} width
 */
function drawInterval({ change: [change, low, high] }, width) {
	if (change === null)
		return [];
	const { place } = scaleOf([0, change, low || 0, high || 0], 52, width - 8), y = 88;
	return [
		svg('text', { x: 0, y: y + 4 }, 'change'),
		svg('line', { class: 'grid', x1: 52, x2: width - 8, y1: y, y2: y }),
		svg('line', { class: 'zero', x1: place(0), x2: place(0), y1: y - 8, y2: y + 8 }),
		svg('text', { x: place(0), y: y + 20, 'text-anchor': 'middle' }, '0%'),
		svg('line', { class: 'interval', x1: low === null ? 52 : place(low), x2: high === null ? width - 8 : place(high), y1: y, y2: y }),
		svg('circle', { class: 'estimate', cx: place(change), cy: y, r: 4.5 }),
	];
}

/** @param {MetricData} metric */
function metricFigure(metric) {
	const [change, low, high] = metric.change;
	const size = (change === null ? '' : signed(change)) +
		(low === null || high === null ? '' : ` (${signed(low)} to ${signed(high)})`);
	return figure(metric.verdict, [html('b', {}, metric.name), ' ', html('span', {}, `${metric.verdict} ${size}`)],
		112, width => [...drawRuns(metric, width), ...drawInterval(metric, width)]);
}

/**
 * @param {SeriesData} series
 * @param {string[]} commits
 * @param {number} width
 */
function drawSeries({ points, steps, unit }, commits, width) {
	const x = scaleOf([0, commits.length - 1], 60, width).place, y = scaleOf(points.flatMap(point => point.slice(1)), 140, 6);
	const path = (/** @type {number} */ column) => points.map(point => `${x(point[0])},${y.place(point[column])}`);
	const stride = Math.ceil(commits.length / (width / 130));
	return [
		...ticks(y.low, y.high, 5).flatMap(value => [
			svg('line', { class: 'grid', x1: 68, x2: width, y1: y.place(value), y2: y.place(value) }),
			svg('text', { x: 64, y: y.place(value) + 4, 'text-anchor': 'end' }, amount(value, unit)),
		]),
		...commits.flatMap((commit, at) =>
			at % stride ? [] : [svg('text', { x: x(at), y: 156, 'text-anchor': 'middle' }, commit.slice(0, 7))]),
		svg('polygon', { class: 'band', points: [...path(2), ...path(3).reverse()].join(' ') }),
		svg('polyline', { points: path(1).join(' ') }),
		...(points.length > width / 4 ? [] : points).map(([at, value]) => svg('circle',
			{ class: 'base', cx: x(at), cy: y.place(value), r: 2.5 },
			svg('title', {}, `${commits[at]}: ${amount(value, unit)}`))),
		...steps.map(({ from, to, verdict }) => svg('rect', {
			class: `step ${verdict}`, y: 2, height: 140,
			...to - from > 1 ? { x: x(from), width: x(to) - x(from) } : { x: x(to - 0.5), width: 1 },
		})),
	];
}

/**
 * @param {SeriesData} series
 * @param {string[]} commits
 */
function seriesFigure(series, commits) {
	const notes = series.steps.map(({ verdict, from, to, change, culprit }) => html('span', { class: verdict },
		` ${change === null ? 'from 0' : signed(change)} ${to - from > 1 ? `from ${commits[from]} to` : 'at'} ` +
		`${commits[to]}${culprit && `, in ${culprit}`}`));
	return figure('', [html('b', {}, series.name), ...notes], 160, width => drawSeries(series, commits, width));
}
