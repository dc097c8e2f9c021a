// The search of a flame graph, in a page and in an SVG file.
'use strict';

/**
 * What is no regular expression, such as "operator[", is looked for as it stands.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
	try {
		const pattern = new RegExp(text);
		return name => pattern.test(name) || name.includes(text);
	} catch (error) {
		return name => name.includes(text);
	}
}
