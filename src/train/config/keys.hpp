#pragma once

#include "base/json.hpp"
#include "train/config/config.hpp"

// Joins the fields of Config to configs/defaults.json, which states each key under its dotted name:
//   default   its value where a config does not give one
//   range     the lowest and highest number, with `or` for one more value that is allowed
//   choices   the texts that are allowed
//   before    the value under which training does what it did before the key existed
//   meaning   for the user
// The field gives the type.

namespace circledet {

Config default_config();

/// Sets the keys that `changes` holds, in nested objects. Throws Error for one that is unknown, or whose
/// value is of another type or out of range.
void apply_changes(Config& config, const Json& changes);

/// Gives each key that came after `stored` was written its `before` value.
void undo_later_keys(Config& config, const Json& stored);

/// Every key, in nested objects and in the order of the fields.
OrderedJson all_keys(Config config);

}  // namespace circledet
