"""Runs inside gdb. Stops the program at chosen hits of chosen lines, and saves the innermost frame's scalars.

plan.json has a list of [file, line, hit], and stops.json gets [file, line, hit, {name: value}] for each that was
reached, in the same order. An integer or pointer is its 64 bits, and a floating-point number is text.
"""
import json

import gdb

INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_PTR)


def scalars(frame):
    found, hidden, block = {}, set(), frame.block()
    while block.superblock is not None and not block.is_static:
        for symbol in block:
            if symbol.name.startswith("__r") or symbol.name in hidden or not (symbol.is_variable or symbol.is_argument):
                continue
            hidden.add(symbol.name)
            code = symbol.type.strip_typedefs().code
            if code in INTEGERS:
                found[symbol.name] = int(symbol.value(frame)) % 2**64
            elif code == gdb.TYPE_CODE_FLT:
                found[symbol.name] = repr(float(symbol.value(frame)))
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
