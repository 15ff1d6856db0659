#include "output/html_page.h"

#include <string.h>

#include "output/gzip.h"
#include "output/memory_file.h"

EMBED_TEXT(html_common_style, EMBEDDED("html/common/base.css"));
/* clang-format off */
EMBED_TEXT(html_common_modules,
	EMBEDDED("html/common/numbers.js")
	EMBEDDED("html/common/names.js")
	EMBEDDED("html/common/matcher.js")
	EMBEDDED("html/common/dom.js")
	EMBEDDED("html/common/data.js")
	EMBEDDED("html/common/theme.js")
	EMBEDDED("html/common/tooltip.js")
	EMBEDDED("html/common/surface.js")
	EMBEDDED("html/common/address.js")
	EMBEDDED("html/common/flame_node.js")
	EMBEDDED("html/common/flame_pen.js")
	EMBEDDED("html/common/flame.js")
	EMBEDDED("html/common/search_box.js")
	EMBEDDED("html/common/table.js"));
/* clang-format on */

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
static const char rest_of_head[] =
	"\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta name=\"generator\" content=\"truestack " STRINGIFY(
		TRUESTACK_VERSION) "\">\n"
				   "<link rel=\"icon\" href=\"data:,\">\n";

static void put_base64(FILE *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = min_u64(3, size - at);
		uint32_t group = 0;

		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			fputc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
	}
}

static void put_data(FILE *out, const struct html_page *page)
{
	struct memory_file file;

	memory_file__open(&file);
	gzip_write(file.stream, page->data, page->data_size);
	AUTO(free) char *packed = memory_file__close(&file);

	fputs("<script id=\"data\" type=\"application/octet-stream\">", out);
	put_base64(out, (const uint8_t *)packed, file.size);
	fputs("</script>\n", out);
}

void html_page__write(const struct html_page *page, FILE *out)
{
	fprintf(out, "%s%s%s<title>", head, page->may_fetch ? "; connect-src 'self'" : "",
		rest_of_head);
	markup_put(out, page->title, 120);
	fprintf(out, "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n%s", html_common_style,
		page->style, page->body);
	fputs("<noscript>This page needs JavaScript. `truestack export --format svg` does not."
	      "</noscript>\n",
	      out);
	put_data(out, page);
	fputs("<script type=\"module\">\n", out);
	markup_put_modules(out, html_common_modules);
	markup_put_modules(out, page->modules);
	fputs("</script>\n</body>\n</html>\n", out);
}
