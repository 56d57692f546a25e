/* What a program can tell Reel. It is C and C++, and compiles to nothing unless reel-cc or reel-c++ builds the file, so
   a project can keep a copy. docs/production.md describes it. */
#ifndef REEL_H
#define REEL_H

#ifdef __REEL_HOOKS
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
void __reel_hold(int is_off);
void __reel_dump(const char* why);
int __reel_open_scope(void);
void __reel_close_scope(int* unused);
int __reel_open_own_scope(void);
void __reel_event(const char* name, long long value);
void __reel_event_real(const char* name, double value);
void __reel_event_text(const char* name, const char* value);
void __reel_secret(const volatile void* start, unsigned long size);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* Switch the hooks of all functions on and off. Calls that are under way go on as they began. */
#define reel_start() __reel_hold(0)
#define reel_stop() __reel_hold(1)

/* Writes what the ring holds to a file, and goes on. */
#define reel_dump(why) __reel_dump(why)

/* From here to the end of the block, all is recorded, whatever the budget and the switches say. */
#define REEL_SCOPE() __attribute__((__cleanup__(__reel_close_scope))) int __reel_scope = __reel_open_own_scope()
/* The same for the calls that this thread makes between the two. They nest. */
#define reel_scope_begin() ((void)__reel_open_scope())
#define reel_scope_end() __reel_close_scope(0)

/* Named events, which `reel events` lists. They are recorded in functions whose hooks are off too. */
#define reel_event(name, value) __reel_event(name, value)
#define reel_event_real(name, value) __reel_event_real(name, value)
#define reel_event_text(name, value) __reel_event_text(name, value)

/* Marks a variable, a field, a type or a function. */
#define REEL_SECRET __attribute__((__annotate__("reel_secret")))
/* These bytes are secret until their block is freed, or their function returns. Call it before they are filled. */
#define reel_secret(start, size) __reel_secret(start, size)

#else

#define reel_start() ((void)0)
#define reel_stop() ((void)0)
#define reel_dump(why) ((void)(why))
#define REEL_SCOPE() struct reel_no_scope
#define reel_scope_begin() ((void)0)
#define reel_scope_end() ((void)0)
#define reel_event(name, value) ((void)((void)(name), (value)))
#define reel_event_real(name, value) ((void)((void)(name), (value)))
#define reel_event_text(name, value) ((void)((void)(name), (value)))
#define REEL_SECRET
#define reel_secret(start, size) ((void)((void)(start), (size)))

#endif
#endif
