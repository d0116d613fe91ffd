#pragma once

struct nir_shader;
struct nir_shader_compiler_options;

namespace trefoil::lanepipe {

struct Variant;

const nir_shader_compiler_options& nir_options();

// The lowering that no launch can change.
void finalize(nir_shader* shader);

// Makes finalized NIR into what the analyses and the emitter take: scalar arithmetic in loop-closed
// form, with one id, no images, and each barrier alone in an `if`. The variant becomes scalar
// where vectors would lose. Returns whether instructions were put in an order that must be kept.
bool specialize(nir_shader* shader, Variant& variant);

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
// Does 64-bit arithmetic in 32 bits where only those are used, since vectors then hold twice as
// much.
bool narrow_arithmetic(nir_shader* shader);
// Undoes NIR's rewrites of comparisons that harm vectors. One turns `x > 0 && y > 0` into
// `min(x, y) > 0`, which has no likely stride.
bool restore_comparisons(nir_shader* shader);
// Adds last the term that is ready last.
bool balance_sums(nir_shader* shader);
// Moves constants to the outside of address sums, where neighbouring accesses can share the rest.
bool split_offsets(nir_shader* shader);
// Lets several turns of a loop share one wide load where each work-item reads along its own row.
bool widen_streams(nir_shader* shader, const Variant& variant);
// Reorders long runs of arithmetic that would otherwise keep too many values alive.
bool order_for_registers(nir_shader* shader);
// Wraps each work-group barrier in an `if` of its own, so that no block spans one.
bool isolate_barriers(nir_shader* shader);

}  // namespace trefoil::lanepipe
