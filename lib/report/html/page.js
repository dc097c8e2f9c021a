// Puts together the parts that the page's data calls for.
'use strict';

/**
 * @typedef {object} PageData
 * @property {ProfileData} [profile]
 * @property {LinesData} [lines]
 * @property {TimelineData} [timeline]
 * @property {MetricData[]} [metrics]
 * @property {SeriesData[]} [series]
 * @property {string[]} [commits]
 */

function themeButton() {
	const button = html('button', { id: 'theme', click: () => state.set({ theme: isDark() ? 'light' : 'dark' }) });
	const apply = () => {
		document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
		button.textContent = isDark() ? 'Light' : 'Dark';
	};
	systemIsDark.addEventListener('change', apply);
	state.watch(['theme'], apply);
	return button;
}

/**
 * @param {ProfileData} data
 * @param {PageData} page
 * @param {(id: string) => HTMLElement} section
 */
function showProfile(data, { lines, timeline }, section) {
	const profile = new Profile(data, lines || { files: [], rows: [] }, timeline);
	if (timeline)
		new Timeline(profile, timeline, section('threads'));
	const graph = section('graph');
	new FlameGraph(profile, graph);
	graph.append(html('p', { class: 'faint' }, `${data.legend} Click a frame to zoom.`,
		data.error ? ` Rare stacks are merged to keep the page small, so a frame may be off by ${percent(data.error)}.` : ''));
	if (!data.differential)
		new FunctionTable(profile, section('functions'));
}

(() => {
	const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
	const section = (/** @type {string} */ id) => byId('views').appendChild(html('section', { id }));
	/** @type {PageData} */
	const page = JSON.parse(byId('data').textContent || '');
	const figures = [
		...(page.metrics || []).map(metricFigure),
		...(page.series || []).map(series => seriesFigure(series, page.commits || [])),
	];

	byId('top').prepend(themeButton());
	if (figures.length)
		section('charts').append(html('div', { class: page.series ? 'charts wide' : 'charts' }, ...figures));
	if (page.profile)
		showProfile(page.profile, page, section);
})();
