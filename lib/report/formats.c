#include "report/formats.h"

extern const struct report_format text_format, tsv_format, json_format, markdown_format, svg_format,
	folded_format, pprof_format, trace_format, html_format;

/* The first ones are in the order of enum format. */
static const struct report_format *const formats[] = {
	&text_format,	&tsv_format,   &json_format,  &markdown_format, &svg_format,
	&folded_format, &pprof_format, &trace_format, &html_format,
};

struct error *option_report_format(const struct option_spec *spec, const char *text)
{
	const char *names[ARRAY_SIZE(formats) + 1] = { 0 };
	struct option_spec choice = *spec;
	unsigned chosen;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i]->name;
	choice.choices = names;
	choice.target = &chosen;
	TRY(option_choice(&choice, text));
	*(const struct report_format **)spec->target = formats[chosen];
	return NULL;
}

const struct report_format *report_format_by_suffix(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (has_suffix(path, formats[i]->suffixes))
			return formats[i];
	if (has_suffix(path, ".png .jpg .jpeg .gif .pdf .csv .xlsx .xml"))
		return NULL;
	return formats[format_by_suffix(path)];
}
