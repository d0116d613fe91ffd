#pragma once

struct nir_shader;
struct nir_shader_compiler_options;

namespace trefoil::lanepipe {

class Turns;
struct Variant;

const nir_shader_compiler_options& nir_options();

// The lowering that no launch can change.
void finalize(nir_shader* shader);

// Makes finalized NIR into scalar arithmetic with one id and no images. All that can change a
// floating-point result happens here, and so is the same for every plan. The variant becomes scalar
// where lanes would queue up in a wait.
void specialize(nir_shader* shader, Variant& variant);

// One round of algebra, which leaves the floats of a specialized shader alone.
bool simplify_arithmetic(nir_shader* shader);

// The last steps before the analyses: loop-closed form, each barrier alone in an `if`, and
// neighbouring accesses made one, of up to four components or with `long_vectors` sixteen.
void finish_for_analysis(nir_shader* shader, const Variant& variant, bool long_vectors);

// Each of these returns whether it changed anything.

// Inlines each function that has a waiting loop, since only the kernel itself can pause.
bool inline_waits(nir_shader* shader);
// Lets a work-item in a waiting loop pause, so that the rest of its group can go on.
bool take_turns(nir_shader* shader);
// Derives every id and size from the position, which load_global_invocation_id stands for after it.
bool lower_ids(nir_shader* shader, const Variant& variant);
// Turns image access into arithmetic and global access, for the variant's formats and samplers.
bool lower_images(nir_shader* shader, const Variant& variant);
// Turns sine, cosine, exp2, log2 and pow into short polynomials.
bool lower_quick_math(nir_shader* shader);
// Does arithmetic in fewer bits where only those are used, since vectors then hold more.
bool narrow_arithmetic(nir_shader* shader);
// Makes booleans of the bytes that are only ever zero or one.
bool restore_booleans(nir_shader* shader);
// Does arithmetic on bytes in 16 bits where no value on the way needs more.
bool narrow_to_shorts(nir_shader* shader);
// Undoes NIR's rewrites of comparisons that harm vectors. One turns `x > 0 && y > 0` into
// `min(x, y) > 0`, which has no likely stride.
bool restore_comparisons(nir_shader* shader);
// Adds last the term that is ready last.
bool balance_sums(nir_shader* shader);
// Moves constants to the outside of address sums, where neighbouring accesses can share the rest.
bool split_offsets(nir_shader* shader);
// Lets several turns of a loop share one wide load where each work-item reads along its own row.
bool widen_streams(nir_shader* shader, const Variant& variant, Turns& expected);
// Settles the comparisons, clamps and shifts that the ranges of ids and counters decide.
bool use_ranges(nir_shader* shader, const Variant& variant);
// Writes the size of each small private or constant object into the offsets of its accesses, as a
// minimum, and takes that out again where it cannot make a table.
bool bound_small_objects(nir_shader* shader);
bool drop_needless_bounds(nir_shader* shader, const Variant& variant);
// flatten_objects(), but the local arrays that may hold records can still be told afterwards.
bool flatten_marking_records(nir_shader* shader);
// Makes those whose records go to the lanes into an array for each field.
bool separate_fields(nir_shader* shader, const Variant& variant);
// Takes the marks off those that are left.
bool forget_records(nir_shader* shader);
// Gives each access to a table the form of address that table_of() knows.
bool mark_tables(nir_shader* shader, const Variant& variant);
// Makes two stores into one after a branch: one on each side, or one before it and one within.
bool merge_stores(nir_shader* shader, const Variant& variant);
// Moves out of each loop what is the same on every turn, and keeps in a register what it keeps at
// one place in memory.
bool hoist_from_loops(nir_shader* shader, const Variant& variant);
// Runs a loop once for each few of its accumulators, if together they do not fit the registers.
bool split_accumulators(nir_shader* shader, Turns& turns);
// Makes `if (c) sum += x` in a loop into `sum += c ? x : 0`.
bool sink_sums(nir_shader* shader);
// Runs the turns of a loop side by side, as far as they are independent. For scalar code.
bool spread_turns(nir_shader* shader, const Variant& variant);
// Lets the lanes that have left a loop end their work-items and begin others, while the rest pause.
bool refill_lanes(nir_shader* shader, Variant& variant, Turns& turns);
// Reorders long runs of arithmetic that would otherwise keep too many values alive.
bool order_for_registers(nir_shader* shader);
// Wraps each work-group barrier in an `if` of its own, so that no block spans one.
bool isolate_barriers(nir_shader* shader);

}  // namespace trefoil::lanepipe
