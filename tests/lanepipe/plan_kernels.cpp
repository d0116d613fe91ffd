#include "plan_kernels.h"

namespace trefoil::test {
namespace {

constexpr const char* whole = "short vectors kept whole";
constexpr const char* refilled = "refilling idle lanes";

std::vector<PlanKernel> vectors() {
  return {
      {"long_vectors",
       {203},
       {},
       R"(
          uint16 v = vload16(i, in), sum = 0;
          for (int turn = 0; turn < n; ++turn) {
            v = v * 3 + v.s1032547698badcfe + turn;
            if (all(v > 0x10000000) && any(v > 0xf8000000)) break;
            sum += select(v, v >> 3, v < (uint16)0x80000000);
          }
          vstore16(sum, i, out);)",
       whole},
      {"three_components",
       {333},
       {},
       R"(
          const int3 a = vload3(i, (global const int*)in), b = vload3(in[i] % 999, (global const int*)in);
          if (in[i] & 1) vstore3(a / (b % 77 | 1) + a.zxy, i, (global int*)out);)",
       whole},
      {"extremes_of_halves", {1}, {1}, R"(
          global const half* from = (global const half*)in;
          global half* to = (global half*)out;
          // No pair is two NaNs, of which either may be given.
          for (int k = 0; k < n; ++k) {
            vstore_half(fmax(vload_half(k, from), vload_half(k + 101, from)), k, to);
            vstore_half(fmin(vload_half(k + 200, from), vload_half(k + 300, from)), k + 100, to);
          })"},
      {"widths",
       {96, 17},
       {},
       R"(
          const uchar8 bytes = vload8(i, (global const uchar*)in);
          long8 sum = 0;
          for (int turn = 0; turn < n; ++turn) {
            sum += convert_long8(convert_short8(bytes) - convert_short8(vload8(turn, (global const char*)in))) * turn;
          }
          const long4 half_sum = sum.lo + sum.hi;
          out[i] = half_sum.x + half_sum.y + half_sum.z + half_sum.w;)",
       whole},
      {"vectors_across_barriers",
       {64, 16},
       {8, 8},
       R"(
          local float4 tile[8][8];
          const int x = get_local_id(0), y = get_local_id(1);
          float4 sum = 0;
          for (int turn = 0; turn < n; ++turn) {
            tile[y][x] = convert_float4(vload4(i + turn, in) >> 20);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < n % 9 + 7; ++k) sum += tile[k][x] * tile[y][k].x;
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          vstore4(as_uint4(sum), i, out);)",
       whole},
      {"one_long_vector_for_all",
       {32, 4},
       {32, 4},
       R"(
          local ulong4 common;
          if (i == 0) common = vload4(n, (global const ulong*)in);
          barrier(CLK_LOCAL_MEM_FENCE);
          ((global ulong4*)out)[i] = common;
          const uint8 weights = vload8(n, in);
          vstore8(vload8(i, in) * weights, 200 + i, out);
          vstore4(vload4(i, in) * weights.lo, 800 + i, out);)"},
      {"neighbours_that_share_elements",
       {2500},
       {},
       R"(
          global const uchar* bytes = (global const uchar*)in;
          global const ulong* longs = (global const ulong*)in;
          out[i] = in[(i + n) / 2] + in[1022 + i % 3] * 3 + bytes[n + i / 3] * 5 + in[(i + n) & 3] * 7 +
                   ((global const ushort*)in)[(i + n) & ~1] * 11 + (longs[3000 + (i - 999) / 4] >> 20) +
                   in[(uchar)(i + n) >> 1] * 13 + in[2000 + (i - 1001) % 4] * 17;)"},
      {"estimated_roots",
       {500},
       {},
       R"(
          const float4 x = convert_float4(vload4(i, in));
          vstore4(as_uint4(native_rsqrt(x) + native_rsqrt((float)n)), i, out);)",
       whole,
       false},
  };
}

std::vector<PlanKernel> loops() {
  return {
      {"masked_counter", {256}, {64}, R"(
          const int lane = get_local_id(0);
          const uint word = in[lane * 3 & 63];
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[i] = word;)"},
      {"narrow_counter", {256}, {64}, R"(
          const int lane = get_local_id(0);
          const uint word = in[(uchar)(lane * 5)];
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[i] = word;)"},
      {"wrapping_loop", {256}, {64}, R"(
          const int lane = get_local_id(0);
          uint sum = lane;
          for (int turn = 0; turn < 64; ++turn) sum += in[turn * 3 & 63] >> (lane & 7);
          out[i] = sum;)"},
      {"ragged_loop",
       {5000},
       {},
       R"(
          uint x = in[i], turns = 0;
          if (i % 7 != 3) {
            while (x % 61 != 0) x = x * 1664525 + 1013904223, turns += get_group_id(0) + 1 > 0;
          } else {
            turns = ~x;
          }
          out[i] = x ^ turns;)",
       refilled},
      {"ragged_loop_within_branches",
       {1300, 3, 4},
       {},
       R"(
          uint x = in[i];
          const int place = 15599 - i;
          bool odd = false;
          if (x % 5 == 0) {
            x = ~x;
          } else if (get_global_id(0) < 1290) {
            for (; x % 97 != 0; x = x * 1664525 + 1013904223) odd = odd != (x > 1u << 31);
            x += in[place];
          }
          out[place] = x + odd;)",
       refilled},
      {"common_value_out_of_a_ragged_loop",
       {700, 3},
       {},
       R"(
          uint x = in[i];
          double share;
          for (;;) {
            x = x * 1664525 + 1013904223;
            if (x >> 30 == 0) continue;
            share = 1e6 / (n + (int)get_global_id(1));
            if ((x >> 8) % 61 == 0 || x < share) break;
          }
          out[i] = x + (uint)(share * 3);)",
       refilled},
      {"two_exits_and_private_memory",
       {100, 20},
       {20, 2},
       R"(
          uint seen[40] = {0}, x = in[i];
          for (int turn = 0; turn < 10 * n; ++turn) {
            x = x * 1664525 + 1013904223;
            if (x >> 28 == 0) continue;
            if (++seen[(x >> 8) % 40] == 4) { out[i] = turn + get_local_id(0); return; }
          }
          out[i] = seen[3];)",
       refilled},
      {"accumulators",
       {32, 8},
       {8, 4},
       R"(
          uint sums[7][6] = {{0}};
          for (int k = 0; k < n + i % 2; ++k) {
            for (int r = 0; r < 7; ++r) {
              for (int c = 0; c < 6; ++c) sums[r][c] += in[k * 7 + r] * in[1000 * c + k + i];
            }
          }
          for (int r = 0; r < 42; ++r) out[r * 256 + i] = sums[r / 6][r % 6];)",
       "split by accumulator"},
      {"sums_in_memory", {300}, {}, R"(
          global uint* own = out + 4 * i;
          for (int k = 0; k < (int)(in[i] % 5) * n; ++k) {
            own[0] += in[k] ^ in[3 * i];
            if (in[k] & 4) own[1] += k;
            if (own[0] % 29 == 0) break;
            own[2] += own[k & 1];
            own[3] += in[i];
          })"},
      {"update_on_the_way_out", {64}, {}, R"(
          for (int turn = 0, turns = in[i] & 3;;) {
            if (turn >= turns) { out[i] += 5; break; }
            out[i] += in[i + turn++];
            if (in[i + turn] % 7 == 0) break;
          })"},
      {"no_turn_reads_nothing", {64}, {}, R"(
          for (int k = 0; k < (i % 2) * n; ++k) out[i % 2 ? i : i << 24] += in[i % 2 ? 5 * i : i << 24];)"},
  };
}

std::vector<PlanKernel> records() {
  constexpr const char* apart = "local records taken apart";
  return {
      {"a_ring_of_records",
       {256},
       {64},
       R"(
          local struct { uint x, y, sum; } ring[64];
          local uint plain[64];
          const int own = get_local_id(0), base = own & ~31;
          ring[own].x = in[i], ring[own].y = in[i + 300], ring[own].sum = plain[own] = own;
          barrier(CLK_LOCAL_MEM_FENCE);
          uint sum = 0;
          for (int turn = 0, j = own & 31; turn < n; ++turn, j = (j + 1) & 31) {
            sum += ring[base + j].x * plain[(own + turn) % 48];
            if (in[i + turn] & 1) ring[base + j].sum += ring[base + j].y ^ turn;
            plain[48 + (turn & 15)] = turn;
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          out[i] = sum + ring[63 - own].sum;)",
       apart},
      {"records_by_any_address",
       {128},
       {32},
       R"(
          local struct { uint field[7]; } all[32];
          const uint own = get_local_id(0);
          for (int k = own; k < 7 * 32; k += 32) ((local uint*)all)[k] = in[k + get_group_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          // Times the size of a record, the constant wraps to a few bytes.
          const uint far = own + (n - 37) + 153391689u;
          uint sum = all[far - 153391689u].field[2] + all[in[i] % 32].field[in[i + 1] % 7];
          for (int turn = 0; turn < n; ++turn) {
            for (int k = 0; k < n; ++k) {
              const uint4 across = vload4(0, &all[(own + k) % 31].field[5]);
              sum += across.x ^ across.z * turn;
            }
          }
          barrier(CLK_LOCAL_MEM_FENCE);
          atomic_add(&all[own / 2].field[6], sum);
          barrier(CLK_LOCAL_MEM_FENCE);
          out[i] = sum + all[own].field[6];)",
       apart},
      {"a_ring_of_long_pairs",
       {64, 4},
       {16, 2},
       R"(
          local ulong2 ring[2][16];
          const int x = get_local_id(0), y = get_local_id(1);
          ring[y][x] = vload2(i, (global const ulong*)in);
          ulong sum = 0;
          for (int turn = 0; turn < n; ++turn) {
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += ring[y][(x + turn) & 15].x + ring[1][(x - turn) & 15].y;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (x != turn) ((local ulong*)&ring[y][(x + 3 * turn) & 15])[1] = sum;
          }
          out[i] = sum >> 20;)"},
  };
}

std::vector<PlanKernel> turns() {
  constexpr const char* spread = "turns side by side";
  return {
      {"pairs",
       {6},
       {1},
       R"(
          local struct { float x, y, force; } atoms[35];
          local uint kinds[35];
          for (int j = 0; j < 35; ++j) {
            atoms[j].x = in[j + i] >> 12, atoms[j].y = in[j + 99] >> 12, atoms[j].force = 0;
            kinds[j] = in[j] % 3;
          }
          for (int k = 0; k < n; ++k) {
            float sum = -0.0f, energy = k;
            uint excluded = in[k];
            for (uint j = 0; j < 35; ++j, excluded >>= 1) {
              const float dx = atoms[j].x - k * 9000, dy = atoms[j].y - k * 20000, d = dx * dx + dy * dy;
              if (d < 2e9f * k && !(excluded & 1)) {
                const float force = (dx * 0.25f + dy * 0.75f) * (kinds[j] + 1) + d * 1e-6f;
                sum += force, energy = energy + force * dx + dy;
                atoms[j].force -= force;
              }
            }
            vstore2(as_uint2((float2)(sum, energy)), 100 * i + k, out);
          }
          for (int j = 0; j < 35; ++j) out[200 * i + 100 + j] = as_uint(atoms[j].force);)",
       spread},
      {"turns_that_feed_later_ones",
       {1},
       {1},
       R"(
          for (int j = 0; j < 3000; ++j) out[j] = in[j];
          #define CHAIN(start, distance) \
            for (int j = 0; j < 3 * n; ++j) { \
              global uint* at = out + start + j; \
              uint x = at[0]; \
              for (int round = 0; round < 6; ++round) x = (x ^ x >> 13) * 0x9e3779b9 + round; \
              at[distance] = x; \
            }
          CHAIN(0, 3) CHAIN(200, 4) CHAIN(400, 7) CHAIN(600, 8) CHAIN(800, 15) CHAIN(1000, 16)
          CHAIN(1200, 40) CHAIN(1500, -16))",
       spread},
      {"any_count_of_turns",
       {1},
       {1},
       R"(
          for (int count = -1; count < n; ++count) {
            ulong hash = 0, last = 0;
            for (int j = -2, place = 40 * count + 99; j < count; ++j, ++place) {
              ulong x = in[j + 2] * 0x9e3779b97f4a7c15UL;
              for (int round = 0; round < 5; ++round) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9UL + in[place];
              out[place] = x >> 7;
              hash = hash * 31 + (last = x);
            }
            out[count + 1] = hash ^ last >> 32;
          })",
       spread},
      {"a_sum_that_no_turn_adds_to", {1}, {1}, R"(
          float sum = as_float(0x7f800001 + n);
          for (int turn = 0; turn < 10 * n; ++turn) {
            if (in[turn] != n) continue;
            float term = in[turn + 1000] >> 8;
            term = term * term + 3;
            term = term / (term + 7) + term * .25f;
            term = term * 1.5f + 2 / term;
            sum += term / (term + 9) + term * .125f;
          }
          out[0] = as_uint(sum);)"},
      {"turns_that_meet_in_memory", {1}, {1}, R"(
          for (int j = 0; j < 9 * n; ++j) {
            uint x = out[j] + in[j];
            for (int round = 0; round < 6; ++round) x = (x ^ x >> 13) * 0x85ebca6b;
            out[j + 3] = x;
          })"},
  };
}

std::vector<PlanKernel> integers() {
  return {
      {"butterflies", {128, 4}, {64, 4}, R"(
          local uint keys[4][64];
          const uint x = get_local_id(0), y = get_local_id(1);
          uint key = in[i];
          for (uint distance = 1; distance < 64; distance += n % 4) {
            keys[y][x] = key;
            barrier(CLK_LOCAL_MEM_FENCE);
            key = key * 3 + keys[y][x ^ distance] + keys[3 - y][(x ^ (distance + y)) % 64] +
                  in[n + (get_global_id(0) ^ distance * 5)] + in[1000 + (int)((x + 1) ^ distance)];
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          out[i] = key;)"},
      {"flat_butterflies", {300, 20}, {}, R"(
          const uint x = get_global_id(0);
          out[i] = in[x ^ n] + 3 * in[(x ^ get_global_id(1)) + 7] + 5 * in[(ulong)(x ^ 3)];)"},
      {"tables", {256}, {64}, R"(
          local uint words[256];
          local uchar bytes[100];
          for (int k = get_local_id(0); k < 256; k += 64) words[k] = in[k], bytes[k % 100] = k % 100 * 7;
          barrier(CLK_LOCAL_MEM_FENCE);
          const uint x = in[i];
          uint own[6] = {1, 2, 3, 4, 5, 6};
          for (int k = 0; k < n; ++k) {
            if (in[k + i] & 1) own[(x + k) % 6] += own[in[k] * x % 6];
          }
          out[i] = words[x >> 24] + words[x % 19 + 3] + bytes[x % 100] + in[65536 - 16 + (x & 15)] +
                   ((global const ushort*)in)[n + (x >> 26)] + in[65530 + (uchar)(x % 1000 % 6)] +
                   squares[in[i + 1] % 13] + own[x % 6];)"},
      {"a_range_wider_than_its_buffer", {256}, {}, R"(
          const uchar place = ((global const uchar*)in)[i];
          if (place < 4) out[i] = in[65532 + place];)"},
      {"division", {4096}, {}, R"(
          const ulong x = ((global const ulong*)in)[i], m = ((global const ulong*)in)[n];
          const uint y = in[i] >> (i % 32) | 1, z = in[i + 5000];
          ulong sum = z / y + z % y * 3 + z / y * y / y + (int)z / (int)(y | 2) + UINT_MAX / y;
          for (int shift = 0; shift < 64; shift += n % 10) {
            const ulong d = m >> shift | 1;
            sum = sum * 31 + x / d + x % d + x / d * d / d + (long)x / -(long)(d | 2) + (long)x % (long)(d | 2);
          }
          sum += x % 1000000007 + (long)x / -7 + ULONG_MAX / m + mul_hi(x, m) + mul_hi((long)x, (long)sum);
          ((global ulong*)out)[i] = sum;)"},
      {"signs_of_indices", {777}, {}, R"(
          int sum = (i - 400) / 8 + (i - 400) % 16 + i / 4 + i % 8 + max(i - 1, 0) + (i * 0x1234567 < 0);
          for (int k = -5; k < n; k += 2) sum += k / 4 * (k < 0) + (k + i) % 8;
          out[i] = sum;)"},
      {"bands_of_groups",
       {12, 14, 3},
       {4, 2, 1},
       R"(
          local uint shared[8];
          for (int turn = 0; turn < n; ++turn) {
            shared[get_local_id(1) * 4 + get_local_id(0)] = in[i + turn];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] += shared[turn % 8] + get_group_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
          })",
       "for these arguments"},
  };
}

}  // namespace

const std::vector<PlanKernel>& plan_kernels() {
  static const std::vector<PlanKernel> all = [] {
    std::vector<PlanKernel> found;
    for (const auto& kind : {vectors(), loops(), records(), turns(), integers()}) {
      found.insert(found.end(), kind.begin(), kind.end());
    }
    return found;
  }();
  return all;
}

}  // namespace trefoil::test
