// Of the copies of an inline function or a template's instance, a linker keeps one. That may be from an object or a
// library without hooks, and then its stores would have no record.
#pragma once

#include <string>

namespace reel::instrumenter {

/// Renames each such function of an ELF object to NAME.reel, so that its callers there get a copy with hooks. The old
/// name stays, for other objects. Any other file, such as bitcode, comes back as it is. Objects whose
/// reel.toml `drops` other functions share no copies.
std::string withOwnCopies(std::string object, std::string_view drops);

}  // namespace reel::instrumenter
