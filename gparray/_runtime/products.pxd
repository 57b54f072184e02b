cpdef object quick_product(left, right)
