// The stacks of the page, and what they weigh under the reader's filters. stacks.c writes them.
'use strict';

/**
 * @typedef {object} ProfileData
 * @property {string} unit
 * @property {string} legend
 * @property {number[]} sigmas of sampling noise that a fall and a rise of the root must exceed
 * @property {boolean} differential
 * @property {number} error the share of the whole by which merging rare stacks may be off
 * @property {string[]} dsos
 * @property {[string, number, number, number, number, number[]?][]} functions
 *	name, library, kind, self and total; and if differential, its own sigmas
 * @property {number[]} stacks each is how many frames it shares with the last, how many follow,
 *	those, how many are below its self, its weight; and if differential, base and variance
 *
 * @typedef {object} LinesData
 * @property {string[]} files
 * @property {[number, number, number, number, string[]?][]} rows
 *	function, file, line, weight, and the text before, of and after it
 *
 * @typedef {object} TimelineData
 * @property {number} length in microseconds
 * @property {number} kept how many samples stand for
 * @property {number} seen so many
 * @property {string[]} states
 * @property {{ name: string, samples: number[] }[]} lanes each sample is the microseconds since
 *	the last, its state, its weight, its stack and its line
 *
 * @typedef {{ time: number, state: number, weight: number, stack: number, line: number }} Sample
 * @typedef {{ frames: Int32Array, self: number, weight: number, base: number, variance: number }} Stack
 */

const KIND_LABEL = 4;

class Profile {
	/**
	 * @param {ProfileData} data
	 * @param {LinesData} lines
	 * @param {TimelineData} [timeline]
	 */
	constructor(data, lines, timeline) {
		this.data = data;
		this.lines = lines;
		this.timeline = timeline;
		this.functions = data.functions.map(([name, dso, kind, self, total, sigmas]) =>
			({ name, dso: data.dsos[dso], kind, self, total, sigmas }));
		this.stacks = Profile.decodeStacks(data);
		this.lanes = (timeline ? timeline.lanes : []).map(({ name, samples }) =>
			({ name, samples: Profile.decodeSamples(samples) }));

		// As the filters leave them.
		this.filtered = false;
		this.total = 0;
		this.weights = new Float64Array();
		this.lineWeights = new Float64Array();
		this.matches = new Uint8Array();
		state.watch(Profile.filters, () => this.filter());
		state.watch(['q'], () => {
			const matches = matcher(state.get('q'));
			this.matches = Uint8Array.from(this.functions, f => Number(matches(f.name)));
		});
	}

	static get filters() {
		return ['from', 'to', 'thread'];
	}

	/** @param {ProfileData} data */
	static decodeStacks({ stacks: numbers, differential }) {
		/** @type {Stack[]} */
		const stacks = [];
		for (let at = 0, last = new Int32Array(); at < numbers.length;) {
			const shared = numbers[at++], frames = new Int32Array(shared + numbers[at++]);
			frames.set(last.subarray(0, shared));
			for (let level = shared; level < frames.length; level++)
				frames[level] = numbers[at++];
			stacks.push({
				frames,
				self: frames.length - 1 - numbers[at++],
				weight: numbers[at++],
				base: differential ? numbers[at++] : 0,
				variance: differential ? numbers[at++] : 0,
			});
			last = frames;
		}
		return stacks;
	}

	/** @param {number[]} numbers */
	static decodeSamples(numbers) {
		/** @type {Sample[]} */
		const samples = [];
		for (let at = 0, time = 0; at < numbers.length; at += 5) {
			const [state, weight, stack, line] = numbers.slice(at + 1, at + 5);
			samples.push({ time: time += numbers[at], state, weight, stack, line });
		}
		return samples;
	}

	/** The chosen range, in microseconds. */
	range() {
		return [1000 * Number(state.get('from') || 0), 1000 * Number(state.get('to') || Infinity)];
	}

	/**
	 * A wait counts for the part of it that is in the range.
	 * @param {Sample} sample
	 * @param {number[]} range
	 */
	clip({ time, state, weight }, [from, to]) {
		if (!state || this.data.unit !== 'ns')
			return time >= from && time <= to ? weight : 0;
		return 1000 * Math.max(0, Math.min(to, time + weight / 1000) - Math.max(from, time));
	}

	filter() {
		const range = this.range(), thread = state.get('thread');
		this.filtered = this.lanes.length > 0 && Profile.filters.some(key => state.get(key));
		this.weights = Float64Array.from(this.stacks, stack => this.filtered ? 0 : stack.weight);
		this.lineWeights = Float64Array.from(this.lines.rows, row => this.filtered ? 0 : row[3]);
		this.lanes.forEach((lane, index) => {
			if (!this.filtered || (thread && thread !== String(index)))
				return;
			for (const sample of lane.samples) {
				const weight = this.clip(sample, range);
				this.weights[sample.stack] += weight;
				if (sample.line >= 0)
					this.lineWeights[sample.line] += weight;
			}
		});
		this.total = this.weights.reduce((sum, weight) => sum + weight, 0);
	}

	/**
	 * Calls `visit` for each stack that has weight.
	 * @param {(stack: Stack, weight: number, index: number) => void} visit
	 */
	each(visit) {
		this.weights.forEach((weight, index) => weight && visit(this.stacks[index], weight, index));
	}

	/** Each function's self and total, where recursion counts once. */
	figures() {
		const rows = this.functions.map(({ self, total }, id) =>
			this.filtered ? { id, self: 0, total: 0 } : { id, self, total });
		const last = new Int32Array(rows.length).fill(-1);
		if (this.filtered) {
			this.each(({ frames, self }, weight, index) => {
				rows[frames[self]].self += weight;
				for (const id of frames) {
					rows[id].total += last[id] === index ? 0 : weight;
					last[id] = index;
				}
			});
		}
		return rows.filter(({ id, total }) => total && this.functions[id].kind !== KIND_LABEL);
	}

	/**
	 * The functions that stand next to `id`, the heaviest first.
	 * @param {number} id
	 * @param {number} step -1 for its callers, and 1 for its callees
	 */
	neighbours(id, step) {
		/** @type {Map<number, number>} */
		const sums = new Map();
		this.each(({ frames }, weight) => {
			const found = new Set();
			for (let at = frames.indexOf(id); at >= 0; at = frames.indexOf(id, at + 1))
				found.add(frames[at + step]);
			for (const other of found) {
				if (other !== undefined && this.functions[other].kind !== KIND_LABEL)
					sums.set(other, (sums.get(other) || 0) + weight);
			}
		});
		return [...sums].sort((a, b) => b[1] - a[1]);
	}

	/** The weight of the stacks that hold a function that the search matches. */
	matched() {
		let sum = 0;
		this.each(({ frames }, weight) => {
			sum += frames.some(id => this.matches[id]) ? weight : 0;
		});
		return sum;
	}

	/** @param {number} weight */
	show(weight) {
		return amount(weight, this.data.unit);
	}
}
