#include "analysis/threads/code_origin.h"

#include "base/util.h"

static const char *const JDK_PACKAGES[] = {"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL};

/* One that is missing here counts as the application's. */
static const char *const LIBRARY_PACKAGES[] = {
    /* Languages, and the JDK's own programs */
    "clojure.", "groovy.", "kotlin.", "kotlinx.", "org.codehaus.", "org.jruby.", "scala.",
    "com.sun.tools.",
    /* Servers and frameworks */
    "akka.", "io.dropwizard.", "io.grpc.", "io.ktor.", "io.micronaut.", "io.netty.", "io.quarkus.",
    "io.reactivex.", "io.smallrye.", "io.undertow.", "io.vertx.", "jakarta.", "org.apache.",
    "org.eclipse.jetty.", "org.glassfish.", "org.jboss.", "org.springframework.", "org.xnio.",
    "reactor.",
    /* Databases and other clients */
    "com.amazonaws.", "com.datastax.", "com.microsoft.sqlserver.", "com.mongodb.", "com.mysql.",
    "com.rabbitmq.", "com.zaxxer.", "feign.", "io.lettuce.", "okhttp3.", "okio.", "oracle.",
    "org.h2.", "org.hibernate.", "org.jooq.", "org.mariadb.", "org.postgresql.", "org.sqlite.",
    "redis.clients.", "software.amazon.",
    /* Utilities */
    "ch.qos.logback.", "com.esotericsoftware.", "com.fasterxml.", "com.github.benmanes.",
    "com.google.common.", "com.google.gson.", "com.google.inject.", "com.google.protobuf.",
    "com.lmax.", "io.micrometer.", "io.opentelemetry.", "it.unimi.dsi.", "net.bytebuddy.",
    "org.aspectj.", "org.bouncycastle.", "org.slf4j.", "org.yaml.", "tools.jackson.", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* These have the package of the class that they serve. */
bool is_generated_method(const char *method) {
    return strstr(method, "$$Lambda") || strstr(method, "CGLIB$$") || strstr(method, ".$Proxy");
}

enum code_origin java_code_origin(const char *method) {
    if (starts_with_any(method, LIBRARY_PACKAGES))
        return ORIGIN_LIBRARY;
    if (starts_with_any(method, JDK_PACKAGES))
        return ORIGIN_JDK;
    return is_generated_method(method) ? ORIGIN_LIBRARY : ORIGIN_APPLICATION;
}

bool is_system_library(const char *module) {
    static const char *const NAMES[] = {"libc.so",    "libc-",  "libm.so",   "libm-",
                                        "libpthread", "librt",  "libstdc++", "libgcc_s",
                                        "ld-",        "[vdso]", NULL};
    return module && starts_with_any(module, NAMES);
}

bool is_jdk_library(const char *module) {
    static const char *const NAMES[] = {"libjvm.so",
                                        "libjava.so",
                                        "libjli.so",
                                        "libzip.so",
                                        "libjimage.so",
                                        "libnio.so",
                                        "libnet.so",
                                        "libextnet.so",
                                        "libverify.so",
                                        "libjsig.so",
                                        "libmanagement",
                                        "libinstrument.so",
                                        "libattach.so",
                                        "libjdwp.so",
                                        "libdt_socket.so",
                                        "libawt",
                                        "libjawt.so",
                                        "libfontmanager.so",
                                        "liblcms.so",
                                        "libjavajpeg.so",
                                        "libmlib_image.so",
                                        "libsunec.so",
                                        "libj2",
                                        "libjaas",
                                        "libprefs.so",
                                        "librmi.so",
                                        "libsctp.so",
                                        "libjsvml.so",
                                        "libsimdsort.so",
                                        "libsleef.so",
                                        "libsyslookup.so",
                                        "libjsound",
                                        "libsplashscreen.so",
                                        NULL};
    return module && (strcmp(module, "java") == 0 || starts_with_any(module, NAMES));
}

static bool is_of_the_jdk(const struct site *site) {
    return starts_with(site->name, "java.") || starts_with(site->name, "jdk.") ||
           starts_with(site->name, "sun.");
}

const struct site *telling_site(const struct thread_stack *thread) {
    const struct site *innermost = NULL;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (!site->method)
            continue;
        if (!(is_of_the_jdk(site) || is_generated_method(site->name)) ||
            (thread->java && thread->java->is_overdue))
            return site;
        innermost = innermost ?: site;
    }
    /* What it waits for is known, so the C library's frames add nothing. */
    for (size_t i = 0; !innermost && thread->resource && i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->name && site->module && !is_system_library(site->module))
            innermost = site;
    }
    for (size_t i = 0; !innermost && i < thread->frame_count; i++)
        if (thread->frames[i].site->kind != FRAME_KERNEL && thread->frames[i].site->name)
            innermost = thread->frames[i].site;
    return innermost;
}

int monitor_entry_bci(const struct thread_stack *thread, const struct site *site) {
    const struct frame_lock *wait = thread->wait;
    if (!wait || wait->state != LOCK_ENTERING || !site->method || site->method->is_native ||
        wait->frame >= thread->frame_count || thread->frames[wait->frame].site != site)
        return -1;
    return MAX(site->bci - (site->kind == FRAME_INTERPRETED), 0);
}

const struct site *application_site(const struct thread_stack *thread) {
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && java_code_origin(site->method->name) == ORIGIN_APPLICATION)
            return site;
    }
    return NULL;
}
