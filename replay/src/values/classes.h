// The parts of structs and classes: members, bases, references and dynamic types.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "values/view.h"

namespace reel::replay {

/// The object that a reference names; any other value stays as it is.
Value referentOf(View& view, const Value& value);

/// The whole object that this one is a base of, if its vtable tells; or else the object itself.
Value mostDerived(View& view, const Value& object);

/// Its members, the inherited ones first. A base that has a printer of its own stays whole, and has no name.
std::vector<NamedValue> membersOf(View& view, const Value& object);

/// Also looks in bases and anonymous members. `names` gets those that it passed.
std::optional<Value> findMember(View& view, const Value& object, std::string_view name,
                                std::vector<std::string_view>& names);

}  // namespace reel::replay
