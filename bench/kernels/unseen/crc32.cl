// The checksum of a page for each work-item, four bytes at a time.
kernel void crc32(global uint* checksums, global const uint* pages, constant uint* tables,
                  int words, int n) {
  int page = get_global_id(0);
  if (page >= n) return;
  uint crc = ~0u;
  for (int i = 0; i < words; i++) {
    crc ^= pages[page * words + i];
    crc = tables[768 + (crc & 0xff)] ^ tables[512 + (crc >> 8 & 0xff)] ^
          tables[256 + (crc >> 16 & 0xff)] ^ tables[crc >> 24];
  }
  checksums[page] = ~crc;
}
