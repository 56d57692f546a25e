#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace reel::instrumenter {

/// One word of the notation for effects. In its C text, {0}, {1} and {2} stand for the operands.
struct Verb {
  std::string_view name;
  std::uint8_t operands = 0;
  std::string_view before;  // the call; or after it, if the clause needs its result
  std::string_view after;
  bool isSized = false;  // the second operand may be left out, for the size of what the first points at
  bool writes = false;
};

// clang-format off
inline constexpr std::array kVerbs{
    Verb{"contained"},
    Verb{"writes", 2, "", "__reel_writes({0},{1});", true, true},
    Verb{"writes_string", 1, "", "__reel_writes_string({0});", false, true},
    Verb{"writes_line", 2, "", "__reel_writes_line({0},{1});", false, true},
    Verb{"may_write", 2, "", "__reel_may_write({0},{1});", true, true},
    Verb{"fills", 3, "", "__reel_fills({0},{1},{2});", false, true},
    Verb{"zeroes", 2, "", "__reel_fills({0},{1},0);", true, true},
    Verb{"changes", 2, "__reel_changes({0},{1});", "", true},
    Verb{"provides", 2, "", "__reel_provides({0},{1});", true},
    Verb{"provides_string", 1, "", "__reel_provides_string({0});"},
    Verb{"provides_addresses", 1, "", "__reel_provides_addresses({0});"},
    Verb{"sets_option_flags", 1, "", "__reel_sets_option_flags({0});"},
    Verb{"may_write_rest", 1, "", "__reel_may_write_rest({0},$rest);"},
    Verb{"scatters", 3, "", "__reel_scatters({0},{1},{2});", false, true},
    Verb{"scans", 2, "", "__reel_scans({0},{1},$rest);", false, true},
    Verb{"prints"},
    Verb{"allocates", 2, "", "__reel_allocates({0},{1});", true},
    Verb{"allocates_string", 1, "", "__reel_allocates_string({0});"},
    Verb{"reallocates", 3, "__reel_order();", "__reel_reallocates({0},{1},{2});"},
    Verb{"reads_into_block", 3, "", "__reel_reads_into_block({0},{1},{2});"},
    Verb{"frees", 1, "__reel_frees({0});", ""},
    Verb{"unmaps", 2, "__reel_unmaps({0},{1});", ""},
    Verb{"shares", 2, "", "__reel_shares({0},{1});"},
    Verb{"shares_segment", 2, "", "__reel_shares_segment({0},{1});"},
    Verb{"keeps", 1, "__reel_keeps({0});", ""},
    Verb{"lends", 2, "__reel_lends_for_good({0},{1});", ""},
    Verb{"copies", 3, "", "if(__reel_has_secrets)__reel_spreads({0},{1},{2});"},
    Verb{"awaits", 2, "__reel_awaits({0},{1});", ""},
    Verb{"ends", 0, "__reel_ends();", ""},
    Verb{"permutes", 2, "__reel_lends({0},{1});", "__reel_reclaims({0},{1});", false, true},
    Verb{"names_thread", 2, "", "__reel_names_thread({0},{1});"},
    Verb{"leaves_stack", 0, "__reel_leaves_stack();", ""},
    Verb{"unloads", 0, "", "__reel_unloads();"},
    Verb{"blocks", 0, "__reel_rest();", "__reel_stamp();"},
    Verb{"releases", 0, "__reel_order();", ""},
    Verb{"locks", 0, "__reel_order_and_rest();", "__reel_order();"},
    Verb{"acquires", 0, "", "__reel_order();"},
    Verb{"loads_atomically", 2, "__reel_atomic_begin({0},{1});", "__reel_atomic_end({0},0);", true},
    Verb{"updates_atomically", 2, "__reel_atomic_begin({0},{1});", "__reel_atomic_end({0},{1});", true},
};
// clang-format on

}  // namespace reel::instrumenter
