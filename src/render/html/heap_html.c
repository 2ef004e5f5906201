#include "render/html/heap_html.h"

#include "render/html/page.h"
#include "render/retention/retention_json.h"

EMBED(HEAP_PAGE, "src/render/html/heap.html");
EMBED(HEAP_TREEMAP, "src/render/html/heap_treemap.js");
EMBED(HEAP_TREE, "src/render/html/heap_tree.js");
EMBED(HEAP_PARTS, "src/render/html/heap_parts.js");
EMBED(HEAP_PARTS_STYLE, "src/render/html/heap_parts.html");
EMBED(HEAP_SCRIPT, "src/render/html/heap.js");

const struct component DOMINATOR_VIEWS = {HEAP_PARTS_STYLE, {HEAP_TREEMAP, HEAP_TREE, HEAP_PARTS}};

void render_retention_html(struct writer *out, const void *result) {
    struct page page = {HEAP_PAGE, {&DOMINATOR_VIEWS}, HEAP_SCRIPT, render_retention_json};
    write_page(out, &page, result);
}
