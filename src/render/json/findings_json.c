#include "render/json/findings_json.h"

static void put_texts(yajl_gen json, const char *key, text_list texts) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < texts.count; i++)
            json_string(json, NULL, texts.items[i]);
}

void json_findings(yajl_gen json, const struct findings *findings) {
    JSON_ARRAY (json, "findings") {
        for (size_t i = 0; i < findings->list.count; i++) {
            const struct finding *finding = findings->list.items[i];
            JSON_OBJECT (json, NULL) {
                json_string(json, "kind", finding_kind_name(finding->kind));
                json_string(json, "severity", severity_name(finding->severity));
                json_string(json, "summary", finding->summary);
                put_texts(json, "threads", finding->threads);
                put_texts(json, "evidence", finding->evidence);
                json_string(json, "next", finding->next);
            }
        }
    }
}
