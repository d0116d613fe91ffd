#pragma once

#include <atomic>
#include <mutex>

namespace trefoil {

// What the lambda gives at the first call. It is never destroyed, since applications call the
// driver from their own static destructors.
//
// A local static would hang a child that is forked while another thread initialises it, whereas
// call_once starts again there. Under Working or an ObjectMutex either will do.
template <typename Make>
auto& made_once(Make make) {
  static std::once_flag once;
  static std::atomic<decltype(make())*> made = nullptr;
  if (!made) std::call_once(once, [&] { made = new auto(make()); });
  return *made;
}

}  // namespace trefoil
