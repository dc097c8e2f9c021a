/* The format "svg". */
#include "report/comparison.h"
#include "report/flame.h"
#include "report/history.h"
#include "report/plot.h"
#include "report/profile.h"
#include "report/report.h"

static struct error *write_report(const struct report *r)
{
	struct callpaths paths = { 0 };
	struct buf title = { 0 };
	struct error *err = callpaths_add_view(&paths, &r->view);

	render_title(&title, &r->view);
	if (r->view.subject)
		buf_printf(&title, "; %s of %s", r->callers ? "callers" : "callees",
			   r->view.subject);
	if (!err)
		err = buf_error(&title);
	if (!err)
		err = render_flame(r->to->out, &(struct flame){ .paths = &paths,
								.view = &r->view,
								.title = buf_str(&title),
								.statement = r->quality.statement,
								.remarks = &r->quality.remarks });
	buf_release(&title);
	callpaths_release(&paths);
	return err;
}

static struct error *write_comparison(const struct destination *to, const struct comparison *c)
{
	struct flame flame = {
		.paths = &c->paths,
		.view = &c->views[SIDE_TARGET],
		.differential = true,
		.statement = flame_legend(true),
		.remarks = &c->remarks,
	};
	struct buf title = { 0 };
	struct error *err;

	if (!c->paths.all.len)
		return error_new("a flame graph needs samples on both sides; use another format");
	render_outcome(&title, c);
	flame.title = buf_str(&title);
	err = error_worst(render_flame(to->out, &flame), buf_error(&title));
	buf_release(&title);
	return err;
}

static struct error *write_history(const struct destination *to, const struct history_changes *c)
{
	return render_plot(output_buf(to->out), c, destination_rows(to, HISTORY_ROWS));
}

const struct report_format svg_format = {
	.name = "svg",
	.suffixes = ".svg",
	.draws_tree = true,
	.write_report = write_report,
	.write_comparison = write_comparison,
	.write_history = write_history,
};
