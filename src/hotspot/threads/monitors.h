/* What threads wait for, and who owns it. All of this changes as soon as the JVM runs. */
#pragma once

#include "hotspot/threads/threads.h"

/* The superclass of every java.util.concurrent lock that can have an owner, and its field. */
#define OWNABLE_SYNCHRONIZER "java/util/concurrent/locks/AbstractOwnableSynchronizer"
#define SYNCHRONIZER_OWNER "exclusiveOwnerThread"

/* Completes `awaited`, once the thread's object and any mounted thread have been read. */
void awaited_read(struct view *view, struct java_thread *thread);

/* Replaces each anonymous owner by the thread, if any, whose lock stack holds the object. */
void name_anonymous_owners(struct view *view, struct java_threads *threads);

/* 0 while a collection hides it. */
uint64_t monitor_object(struct view *view, uint64_t monitor);

/* For a thread that has no record of its own. Its monitor is 0 if the object has none. */
struct awaited awaited_monitor_of(struct view *view, uint64_t object, enum wait_kind kind);

/* The JavaThread that is initialising `klass`, or 0. Any address may be tried. */
uint64_t class_initializer(struct view *view, uint64_t klass);
