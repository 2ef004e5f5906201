#include "api/api.h"

static const char **copy_texts(struct copier *copier, text_list texts) {
    const char **copies = copier_array(copier, texts.count + 1, sizeof *copies);
    for (size_t i = 0; copies && i < texts.count; i++)
        copies[i] = copy_name(copier, texts.items[i]);
    return copies;
}

jhsdb_finding copy_finding(struct copier *copier, const struct finding *finding) {
    return (jhsdb_finding){
        .kind = finding->kind,
        .severity = finding->severity,
        .summary = copy_name(copier, finding->summary),
        .next = copy_name(copier, finding->next ?: ""),
        .threads = {copy_texts(copier, finding->threads), finding->threads.count},
        .evidence = {copy_texts(copier, finding->evidence), finding->evidence.count}};
}

const char *jhsdb_finding_kind_name(const jhsdb_finding *finding) {
    return finding_kind_name(finding->kind);
}

jhsdb_severity_t jhsdb_finding_severity(const jhsdb_finding *finding) {
    switch (finding->severity) {
        PUBLISHED(SEVERITY_PROBLEM);
        PUBLISHED(SEVERITY_SUSPECT);
    case SEVERITY_NOTE:
        break;
    }
    return JHSDB_SEVERITY_NOTE;
}

const char *jhsdb_finding_severity_name(const jhsdb_finding *finding) {
    return severity_name(finding->severity);
}

const char *jhsdb_finding_summary(const jhsdb_finding *finding) {
    return finding->summary;
}

const char *jhsdb_finding_thread_name(const jhsdb_finding *finding, size_t index) {
    return index < finding->threads.count ? finding->threads.items[index] : NULL;
}

const char *jhsdb_finding_evidence(const jhsdb_finding *finding, size_t index) {
    return index < finding->evidence.count ? finding->evidence.items[index] : NULL;
}

const char *jhsdb_finding_next_step(const jhsdb_finding *finding) {
    return finding->next;
}
