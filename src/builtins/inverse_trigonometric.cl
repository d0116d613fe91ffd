// Each function finds a small angle, and reflects it into place. The forms that end in pi convert
// the small angle to half turns first, which keeps their special values exact.

static real in_unit(real radians, bool half_turns) {
  return half_turns ? times(radians, INVERSE_PI) : radians;
}

static real half_turn(bool half_turns) { return half_turns ? 1 : PI.x; }

// atan(tangent), or atan(1 / tangent) if `steep`, for a tangent in [0, 1].
static real first_quadrant(real tangent, bool steep, bool half_turns) {
  const real square = tangent * tangent;
  const real angle = in_unit(mad(tangent * square, atan_tail(square), tangent), half_turns);
  return pick(steep, half_turn(half_turns) / 2 - angle, angle);
}

static real arc_tangent(real x, bool half_turns) {
  const real a = fabs(x);
  return flip_sign(first_quadrant(at_most(1 / a, a), a > 1, half_turns), as_word(x));
}

static real arc_tangent_of_quotient(real y, real x, bool half_turns) {
  const real rise = fabs(y), run = fabs(x);
  const bool steep = rise > run;
  const real quotient = pick(steep, run, rise) / pick(steep, rise, run);
  const real tangent = pick(rise == run, pick(run == 0, 0, 1), quotient);
  const real angle = first_quadrant(tangent, steep, half_turns);
  return flip_sign(pick(is_negative(x), half_turn(half_turns) - angle, angle), as_word(y));
}

// asin(a) up to a = 1/2, and acos(a) / 2 above it.
static real small_arc(real a, bool half_turns) {
  const real square = at_most(a * a, mad(a, -HALF, HALF));
  const real sine = pick(a > HALF, sqrt(square), a);
  return in_unit(mad(sine * square, asin_tail(square), sine), half_turns);
}

static real arc_sine(real x, bool half_turns) {
  const real arc = small_arc(fabs(x), half_turns);
  return flip_sign(pick(fabs(x) > HALF, mad(arc, -2, half_turn(half_turns) / 2), arc), as_word(x));
}

static real arc_cosine(real x, bool half_turns) {
  const real arc = flip_sign(small_arc(fabs(x), half_turns), as_word(x));
  const real from_axis = mad(arc, 2, pick(x < 0, half_turn(half_turns), 0));
  return pick(fabs(x) > HALF, from_axis, half_turn(half_turns) / 2 - arc);
}

real builtin_atan(real x) { return arc_tangent(x, false); }
real builtin_atanpi(real x) { return arc_tangent(x, true); }
real builtin_atan2(real y, real x) { return arc_tangent_of_quotient(y, x, false); }
real builtin_atan2pi(real y, real x) { return arc_tangent_of_quotient(y, x, true); }
real builtin_asin(real x) { return arc_sine(x, false); }
real builtin_asinpi(real x) { return arc_sine(x, true); }
real builtin_acos(real x) { return arc_cosine(x, false); }
real builtin_acospi(real x) { return arc_cosine(x, true); }
