/* The format "svg". */
#include "report/comparison.h"
#include "report/flame.h"
#include "report/profile.h"
#include "report/report.h"

static struct error *write_report(const struct report *r)
{
	struct calltree tree = { 0 };
	struct buf title = { 0 };
	struct error *err = calltree_add_view(&tree, &r->view);

	render_title(&title, &r->view);
	if (r->view.subject)
		buf_printf(&title, "; %s of %s", r->callers ? "callers" : "callees",
			   r->view.subject);
	if (!err)
		err = error_worst(buf_error(&title), calltree_arrange(&tree));
	if (!err)
		err = render_flame(r->to->out, &(struct flame){ .tree = &tree,
								.view = &r->view,
								.title = buf_str(&title),
								.statement = r->quality.statement,
								.remarks = &r->quality.remarks });
	buf_release(&title);
	calltree_release(&tree);
	return err;
}

static struct error *write_comparison(const struct destination *to, const struct comparison *c)
{
	return render_comparison_flame(to->out, c);
}

const struct report_format svg_format = {
	.name = "svg",
	.suffixes = ".svg",
	.draws_tree = true,
	.write_report = write_report,
	.write_comparison = write_comparison,
};
