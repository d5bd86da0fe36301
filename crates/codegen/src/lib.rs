//! Plans memory and emits C and GPU kernels.
