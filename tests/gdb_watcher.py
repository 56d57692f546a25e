"""Runs inside gdb. Stops the program at chosen hits of chosen lines, and saves the innermost frame's scalars.

plan.json has a list of [file, line, hit], and stops.json gets [file, line, hit, {expression: value}] for each that
was reached, in the same order. An integer or pointer is its 64 bits, a floating-point number is text, and a std::string
is a list that holds its text. In C++, the expressions also reach into classes and containers.
"""
import json

import gdb

INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_PTR)
MOST_ELEMENTS = 4  # of one container


def add_container(name, printer, found, depth):
    """By libstdc++'s own printers, which owe nothing to Reel's."""
    hint = printer.display_hint() if hasattr(printer, "display_hint") else None
    if hint == "string" and (text := printer.to_string()).type.target().sizeof == 1:
        found[name] = [gdb.selected_inferior().read_memory(text.address, text.length).tobytes().decode()]
    elif hint in ("array", "map") and "Variant" not in type(printer).__name__:
        children = [child for _, child in printer.children()]
        keys, values = (children[::2], children[1::2]) if hint == "map" else (range(len(children)), children)
        found[f"{name}.size()"] = len(values)
        firsts = dict(reversed([(str(key), value) for key, value in zip(keys, values)]))  # of a multimap
        for key, value in list(firsts.items())[::len(values) // MOST_ELEMENTS + 1]:
            add(f"{name}[{key}]", gdb.Value(value), found, depth + 1)


def add(name, value, found, depth=0):
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        add(name, value.referenced_value(), found, depth)
    elif kind.code in INTEGERS:
        found[name] = int(value) % 2**64
    elif kind.code == gdb.TYPE_CODE_FLT:
        found[name] = repr(float(value))
    elif printer := gdb.default_visualizer(value):
        add_container(name, printer, found, depth)
    elif kind.code == gdb.TYPE_CODE_STRUCT and gdb.current_language() == "c++" and depth < 3:
        for field in kind.fields():
            if field.name and not field.is_base_class and not field.artificial and hasattr(field, "bitpos"):
                add(f"{name}.{field.name}", value[field], found, depth + 1)


def scalars(frame):
    found, hidden, block = {}, set(), frame.block()
    while block.superblock is not None and not block.is_static:
        for symbol in block:
            is_later = gdb.current_language() == "c++" and not symbol.is_argument and symbol.line >= frame.find_sal().line
            if symbol.name.startswith("__") or symbol.name in hidden or is_later or not (symbol.is_variable or symbol.is_argument):
                continue
            hidden.add(symbol.name)
            add(symbol.name, symbol.value(frame), found)
            if symbol.name == "this":
                add("this[0]", symbol.value(frame).dereference(), found)
        if block.function is not None:
            break
        block = block.superblock
    return found


def first_address(file, line):
    """Where the line starts in the copy of its function that has hooks; None if that is inlined, or the line has no code."""
    places = gdb.decode_line(f"{file}:{line}")[1]
    starts = {}
    for place in places:
        block = gdb.block_for_pc(place.pc)
        while block.function is None:
            block = block.superblock
        if not block.superblock.is_static or gdb.find_pc_line(place.pc).line != line:
            return None
        starts[block.function.name] = min(place.pc, starts.get(block.function.name, place.pc))
    return starts[max(starts, key=len)]


gdb.execute("set breakpoint always-inserted on")
gdb.execute("starti")
stops = {}
for file, line, hit in json.load(open("plan.json")):
    if address := first_address(file, line):
        stop = gdb.Breakpoint(f"*{address}")
        stop.ignore_count = hit - 1
        stops[stop] = [file, line, hit]

reached = []
gdb.events.stop.connect(lambda event: reached.extend(getattr(event, "breakpoints", [])))
while gdb.selected_inferior().pid:
    gdb.execute("continue", to_string=True)
    while reached:
        stop = reached.pop()
        stops[stop].append(scalars(gdb.newest_frame()))
        stop.enabled = False
with open("stops.json", "w") as file:
    json.dump([stop for stop in stops.values() if len(stop) == 4], file)
