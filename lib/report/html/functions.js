// The table of functions, and beside it the chosen one's callers, callees and lines.
'use strict';

const PAGE_ROWS = 25, NEIGHBOURS_SHOWN = 10, LINES_SHOWN = 30;

/** @param {number} share */
function shareCell(share) {
	const cell = html('td', { class: 'number share' }, percent(share));
	cell.style.setProperty('--share', percent(share));
	return cell;
}

/**
 * @param {Profile} profile
 * @param {number} id
 */
function functionCell(profile, id) {
	const { name } = profile.functions[id];
	return html('td', { class: 'name' },
		html('button', { title: name, 'data-function': id, click: () => state.set({ function: id }) }, name));
}

class FunctionTable {
	/**
	 * @param {Profile} profile
	 * @param {HTMLElement} section
	 */
	constructor(profile, section) {
		this.profile = profile;
		this.figures = profile.figures();
		this.body = html('tbody');
		this.more = html('button', {
			id: 'more', click: () => state.set({ rows: this.body.children.length + 4 * PAGE_ROWS }),
		});
		this.panel = html('aside', { id: 'function', tabindex: -1 });
		const head = html('tr', {}, this.heading('self', 'Self'), this.heading('total', 'Total'),
			html('th', { class: 'number optional' }, profile.data.unit === 'ns' ? 'Self time' : 'Self count'),
			this.heading('name', 'Function'), this.heading('dso', 'Library'));
		section.append(html('h2', {}, 'Functions'), html('div', { class: 'split' },
			html('div', {}, html('table', { id: 'table' }, html('thead', {}, head), this.body), this.more),
			this.panel));
		state.watch(Profile.filters, () => {
			this.figures = profile.figures();
		});
		state.watch([...Profile.filters, 'q', 'sort', 'rows'], () => this.list());
		state.watch([...Profile.filters, 'q', 'sort', 'rows', 'function'], () => this.open());
	}

	/**
	 * @param {string} key
	 * @param {string} title
	 */
	heading(key, title) {
		const isFigure = key === 'self' || key === 'total', current = () => state.get('sort') || 'self';
		const click = () => state.set({ sort: current() === key ? `-${key}` : key });
		const cell = html('th', { class: isFigure ? 'number' : key },
			html('button', { id: `sort-${key}`, click }, title));
		state.watch(['sort'], () => {
			const order = (current() === key) === isFigure ? 'descending' : 'ascending';
			cell.setAttribute('aria-sort', current().replace('-', '') === key ? order : 'none');
		});
		return cell;
	}

	list() {
		const { profile } = this, sort = state.get('sort'), key = sort.replace('-', '');
		const rows = this.figures.filter(({ id }) => profile.matches[id]);
		rows.sort((a, b) => key === 'total' ? b.total - a.total : b.self - a.self || b.total - a.total);
		if (key === 'name' || key === 'dso')
			rows.sort((a, b) => profile.functions[a.id][key].localeCompare(profile.functions[b.id][key]));
		if (sort !== key)
			rows.reverse();
		const shown = rows.slice(0, Number(state.get('rows')) || PAGE_ROWS);
		this.body.replaceChildren(...shown.map(({ id, self, total }) => html('tr', { 'data-row': id },
			shareCell(self / profile.total), shareCell(total / profile.total),
			html('td', { class: 'number optional' }, profile.show(self)), functionCell(profile, id),
			html('td', { class: 'dso' }, profile.functions[id].dso))));
		this.more.hidden = shown.length === rows.length;
		this.more.textContent = `Show more (${rows.length - shown.length} left)`;
	}

	/**
	 * @param {string} title
	 * @param {number} id
	 * @param {number} step
	 */
	neighbours(title, id, step) {
		const { profile } = this, all = profile.neighbours(id, step), rest = all.length - NEIGHBOURS_SHOWN;
		const rows = all.slice(0, NEIGHBOURS_SHOWN).map(([other, weight]) =>
			html('tr', {}, shareCell(weight / profile.total), functionCell(profile, other)));
		return !all.length ? [] : [
			html('h3', {}, rest > 0 ? `${title} (${rest} more not shown)` : title),
			html('table', { id: title.toLowerCase() }, ...rows),
		];
	}

	/** @param {number} id */
	lines(id) {
		const { lines, lineWeights, total } = this.profile;
		const hot = lines.rows.map((row, index) => ({ row, weight: lineWeights[index] }))
			.filter(({ row, weight }) => row[0] === id && weight)
			.sort((a, b) => b.weight - a.weight).slice(0, LINES_SHOWN)
			.sort((a, b) => a.row[1] - b.row[1] || a.row[2] - b.row[2]);

		// A line with a share takes the place of the same line as another's context.
		/** @type {Map<string, HTMLElement>} */
		const rows = new Map();
		for (const { row: [, file, line, , text], weight } of hot) {
			(text || ['']).forEach((source, i) => {
				const number = text ? line + i - 1 : line, place = `${lines.files[file]}:${number}`;
				if (number !== line && (rows.has(place) || !source))
					return;
				rows.set(place, html('tr', { class: number === line ? '' : 'context' },
					number === line ? shareCell(weight / total) : html('td'),
					html('td', { class: 'place', title: place }, place.slice(place.lastIndexOf('/') + 1)),
					html('td', { class: 'source', title: source }, source)));
			});
		}
		return rows.size ? [html('h3', {}, 'Lines'), html('table', { id: 'lines' }, ...rows.values())] : [];
	}

	/** Until the reader chooses, it is the first of the table. */
	open() {
		const { profile } = this, first = this.body.firstElementChild;
		const wanted = state.get('function') || (first && first.getAttribute('data-row'));
		const chosen = this.figures.find(({ id }) => String(id) === wanted);
		const hadFocus = this.panel.contains(document.activeElement);
		for (const row of this.body.children)
			row.classList.toggle('chosen', row.getAttribute('data-row') === wanted);
		this.panel.replaceChildren();
		if (!chosen)
			return;
		const { id, self, total } = chosen, { name, dso } = profile.functions[id];
		this.panel.append(html('h3', { class: 'subject' }, name),
			html('p', {}, `${dso} · self ${percent(self / profile.total)}, ${profile.show(self)} · ` +
				`total ${percent(total / profile.total)}, ${profile.show(total)}`),
			...this.lines(id), ...this.neighbours('Callers', id, -1), ...this.neighbours('Callees', id, 1));
		if (hadFocus)
			this.panel.focus();
	}
}
