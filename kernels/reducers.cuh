// The running state of each reduction. A new state stands for no elements.
//
// A thread calls add() for its elements in order of position, then settle(). States are then
// merged in any order. Floats accumulate in double, and doubles carry their rounding errors.
// Most elements of a long float sum first pass through the states in batched.cuh.
#pragma once
#include "arithmetic.cuh"
#include "cast.cuh"

namespace gp {

// States pass between threads in whole words.
struct alignas(4) Reducer {
  GP_INLINE void settle() {}
};

// Reduces the real and the imaginary parts separately.
template <class Part> struct ByParts {
  Part re, im;
  template <class T> GP_INLINE void add(Complex<T> z, int64 position) {
    re.add(z.re, position);
    im.add(z.im, position);
  }
  GP_INLINE void settle() {
    re.settle();
    im.settle();
  }
  GP_INLINE void merge(const ByParts& other) {
    re.merge(other.re);
    im.merge(other.im);
  }
};

template <class T, class Index> struct Sum : Reducer {
  T total = 0;
  GP_INLINE void add(T x, Index) { total = gp::add(total, x); }
  GP_INLINE void merge(const Sum& other) { add(other.total, 0); }
  GP_INLINE T result() const { return total; }
};

// -0 is the identity of addition: +0 would change the sum of negative zeros.
template <class Index> struct Sum<float, Index> : Reducer {
  double total = -0.0;
  GP_INLINE void add(float x, Index) { total += to_double(x); }
  GP_INLINE void merge(const Sum& other) { total += other.total; }
  GP_INLINE double result() const { return total; }
};

template <class Index> struct Sum<double, Index> : Reducer {
  double total = -0.0, lost = 0;
  // Knuth's two-sum finds the rounding error exactly.
  GP_INLINE void add(double x, Index) {
    const double next = total + x, share = next - total;
    lost += (total - (next - share)) + (x - share);
    total = next;
  }
  GP_INLINE void merge(const Sum& other) {
    lost += other.lost;
    add(other.total, 0);
  }
  GP_INLINE double result() const { return isfinite(lost) && lost != 0 ? total + lost : total; }
};

template <class T, class Index> struct Sum<Complex<T>, Index> : ByParts<Sum<T, Index>> {
  GP_INLINE complex128 result() const { return {this->re.result(), this->im.result()}; }
};

template <class T> struct Widest { using type = T; };
template <> struct Widest<float> { using type = double; };

template <class T, class Index> struct Product : Reducer {
  using Total = typename Widest<T>::type;
  Total total = 1;
  GP_INLINE void add(T x, Index) { total = multiply(total, astype<Total>(x)); }
  GP_INLINE void merge(const Product& other) { total = multiply(total, other.total); }
  GP_INLINE Total result() const { return total; }
};

// Complex multiplication has no identity: (1 + 0j) * (inf + 0j) has a NaN part.
template <class T, class Index> struct Product<Complex<T>, Index> : Reducer {
  complex128 total = {};
  bool has_begun = false;
  template <class Part> GP_INLINE void add(Complex<Part> z, Index) {
    total = has_begun ? multiply(total, astype<complex128>(z)) : astype<complex128>(z);
    has_begun = true;
  }
  GP_INLINE void merge(const Product& other) {
    if (other.has_begun) add(other.total, 0);
  }
  GP_INLINE complex128 result() const { return total; }
};

// The identity of max if `Largest`, and otherwise of min.
template <class T, bool Largest> GP_INLINE T weakest() {
  if constexpr (is_wide<T>) {
    return Largest ? negative(infinity<T>()) : infinity<T>();
  } else if constexpr (is_same<T, bool>) {
    return !Largest;
  } else {
    return Largest ? lowest<T> : highest<T>;
  }
}

template <class T, bool Largest> struct Extreme : Reducer {
  T best = weakest<T, Largest>();
  GP_INLINE void add(T x, int64) { best = Largest ? maximum(best, x) : minimum(best, x); }
  GP_INLINE void merge(const Extreme& other) { add(other.best, 0); }
  GP_INLINE T result() const { return best; }
};
template <class T, class Index> using Max = Extreme<T, true>;
template <class T, class Index> using Min = Extreme<T, false>;

// The state of argmax and argmin. NaN beats every number, and a tie goes to the first index.
template <class T, class Index, bool Largest> struct PlaceOfExtreme : Reducer {
  T best = weakest<T, Largest>();
  Index place = 0;
  static GP_INLINE bool beats(T a, T b) {
    return !(Largest ? less_equal(a, b) : less_equal(b, a)) & !isnan(b);
  }
  GP_INLINE void add(T x, Index position) {
    const bool is_better = beats(x, best);
    best = is_better ? x : best;
    place = is_better ? position : place;
  }
  GP_INLINE void merge(const PlaceOfExtreme& other) {
    if (other.place < place ? !beats(best, other.best) : beats(other.best, best)) *this = other;
  }
  GP_INLINE int64 result() const { return place; }
};
template <class T, class Index> using ArgMax = PlaceOfExtreme<T, Index, true>;
template <class T, class Index> using ArgMin = PlaceOfExtreme<T, Index, false>;

// The sum of squared deviations from the mean, in one pass. Values are measured from the first
// one, so a large mean costs no digits. States merge by the formula of Chan, Golub and LeVeque.
template <class T, class Index> struct Spread {
  // Halved doubles have differences that cannot overflow.
  static constexpr double scale = is_same<T, float> ? 1 : 0.5;
  double origin = 0, mean = 0;
  Sum<T, Index> squares;
  Index count = 0;

  GP_INLINE void add_square(double square) {
    if constexpr (is_same<T, float>) squares.total += square;
    else squares.add(square, 0);
  }

  GP_INLINE void add(T x, Index) {
    const double value = astype<double>(x) * scale;
    if (count++ == 0) origin = value;
    const double offset = value - origin;
    if constexpr (is_same<T, float>) {
      // Plain sums until settle(): a double has the digits to spare for their cancellation.
      mean += offset;
      squares.total = fma(offset, offset, squares.total);
    } else {  // Welford's update.
      const double deviation = offset - mean;
      mean += deviation * reciprocal(double(count));
      add_square(deviation * (offset - mean));
    }
  }

  GP_INLINE void settle() {
    if constexpr (is_same<T, float>) {
      const double total = mean;
      mean *= reciprocal(double(count ? count : 1));
      add_square(-total * mean);
    }
  }

  GP_INLINE void merge(const Spread& other) {
    if (other.count == 0) return;
    if (count == 0) origin = other.origin;
    const double distance = (other.origin - origin) + (other.mean - mean);
    const double shift = distance * (double(other.count) * reciprocal(double(count + other.count)));
    squares.merge(other.squares);
    if (count) add_square(distance * shift * double(count));
    mean += shift;
    count += other.count;
  }

  GP_INLINE double result() const { return squares.result() * (1 / (scale * scale)); }
};

template <class T, class Index> struct Spread<Complex<T>, Index> : ByParts<Spread<T, Index>> {
  GP_INLINE double result() const { return this->re.result() + this->im.result(); }
};

}  // namespace gp
