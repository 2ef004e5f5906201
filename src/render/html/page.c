#include "render/html/page.h"

EMBED(PAGE_HEAD, "src/render/html/page.html");
EMBED(PAGE_SCRIPT, "src/render/html/page.js");
EMBED(REPORT_STYLE, "src/render/html/report.css");
EMBED(REPORT_SCRIPT, "src/render/html/report.js");

/* Inside a script element only < means anything to HTML, and JSON has it only in strings. */
static void write_data(struct writer *out, const struct page *page, const void *result) {
    AUTO_WRITER struct writer json = {0};
    page->write_json(&json, result);
    const char *text = writer_string(&json);
    write_literal(out, "<script id=\"data\" type=\"application/json\">");
    for (const char *mark; (mark = strchr(text, '<')); text = mark + 1) {
        write_bytes(out, text, (size_t)(mark - text));
        write_literal(out, "\\u003c");
    }
    write_literal(out, text);
    write_literal(out, "</script>\n");
    out->out_of_memory |= json.out_of_memory;
}

void write_page(struct writer *out, const struct page *page, const void *result) {
    size_t count = 0;
    while (count < COUNT_OF(page->components) && page->components[count])
        count++;
    write_literal(out, PAGE_HEAD);
    write_literal(out, "<style>\n");
    write_literal(out, REPORT_STYLE);
    write_literal(out, "</style>\n");
    for (size_t i = 0; i < count; i++)
        write_literal(out, page->components[i]->markup);
    write_literal(out, page->markup);
    write_data(out, page, result);
    write_literal(out, "<script>\n");
    write_literal(out, PAGE_SCRIPT);
    write_literal(out, REPORT_SCRIPT);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < COUNT_OF(page->components[i]->scripts); j++)
            write_literal(out, page->components[i]->scripts[j] ?: "");
    write_literal(out, page->script);
    write_literal(out, "</script>\n");
}
