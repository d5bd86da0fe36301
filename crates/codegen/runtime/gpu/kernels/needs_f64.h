// Part of every program whose kernels compute with f64.
#ifndef KZ_HAS_F64
#error "This program needs f64, which this device lacks."
#endif
