#pragma once

#include <CL/cl.h>

#include <atomic>
#include <concepts>
#include <utility>

#include "runtime/objects/handles.h"

namespace trefoil {

class Context;

// Anything that has an OpenCL handle. It lives while the application or a Ref holds it, and its
// handle is valid for as long.
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  // clRetain* and clRelease*. Releasing more than was retained changes nothing and gives false.
  void retain();
  bool release();
  // Counts only the application's references.
  cl_uint reference_count() const { return application_references_; }

  // The context whose callback hears of errors in calls on this object.
  virtual const Context* owning_context() const { return nullptr; }
  // False if a fork has made one of that context's devices unavailable. The object can then only
  // be retained and released, and is never destroyed.
  bool usable() const;

 protected:
  Object() : slot_(handles::allocate(*this)) {}
  virtual ~Object() { handles::free(slot_); }

  // The application's count has fallen to zero. The object is still whole.
  virtual void released_by_application() {}
  handles::Slot* slot() const { return slot_; }

 private:
  template <typename T>
  friend class Ref;
  template <typename T>
  friend class WeakRef;

  void hold() const { references_.fetch_add(1, std::memory_order_relaxed); }
  // False if the last reference has gone.
  static bool try_hold(const Object& object);
  void drop() const {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
  }
  void destroy() const;

  handles::Slot* const slot_;
  // All of the application's references together count as one here.
  mutable std::atomic<unsigned> references_ = 0;
  std::atomic<cl_uint> application_references_ = 0;
};

// A subclass whose bad handles get another code hides `invalid_code` with its own.
template <typename HandleType, cl_int code>
class ObjectWithHandle : public Object {
 public:
  using Handle = HandleType;
  static constexpr cl_int invalid_code = code;

  Handle handle() const { return reinterpret_cast<Handle>(slot()); }
};

template <typename T>
class WeakRef;

// The driver's own reference to an object.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(T& object) : Ref(&object) {}
  explicit Ref(T* object) : object_(object) {
    if (object_) static_cast<const Object*>(object_)->hold();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <typename Derived>
    requires std::convertible_to<Derived*, T*>
  Ref(const Ref<Derived>& other) : Ref(other.get()) {}
  ~Ref() {
    if (object_) static_cast<const Object*>(object_)->drop();
  }

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  friend class WeakRef<T>;

  T* object_ = nullptr;
};

// A reference that does not keep its object alive, and never takes another for it.
template <typename T>
class WeakRef {
 public:
  WeakRef() = default;
  explicit WeakRef(const T& object)
      : slot_(static_cast<const Object&>(object).slot()), generation_(handles::generation(slot_)) {}

  // Whether it was given an object.
  explicit operator bool() const { return slot_ != nullptr; }
  // Empty if the object has ended.
  Ref<T> lock() const {
    Ref<T> held;
    held.object_ = static_cast<T*>(handles::hold_if_living(slot_, generation_, Object::try_hold));
    return held;
  }

 private:
  const handles::Slot* slot_ = nullptr;
  uint64_t generation_ = 0;
};

template <typename T, typename... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace trefoil
