//! OpenCL status codes in words.

use opencl3::error_codes::{self as codes, ClError};

use crate::error::Error;

const HOW_TO_GET_A_DRIVER: &str = "Install your GPU's OpenCL driver (NVIDIA: its display driver; AMD: rocm-opencl; \
     Intel: intel-opencl-icd), or pocl-opencl-icd to run the kernels on the CPU";

pub(super) fn no_device() -> Error {
    Error::device(format_args!("no OpenCL device was found. {HOW_TO_GET_A_DRIVER}"))
}

/// Why the list of platforms could not be read.
pub(super) fn discovery_failed(error: ClError) -> Error {
    match error.0 {
        codes::DLOPEN_RUNTIME_LOAD_FAILED => Error::device(format_args!(
            "the OpenCL loader (libOpenCL.so.1, package ocl-icd-libopencl1) is missing. {HOW_TO_GET_A_DRIVER}"
        )),
        codes::CL_PLATFORM_NOT_FOUND_KHR => no_device(),
        _ => failed("listing OpenCL platforms")(error),
    }
}

/// For `map_err`: says what was being done and how the driver answered.
pub(super) fn failed(action: &str) -> impl Fn(ClError) -> Error {
    move |error| {
        let hint = match error.0 {
            codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_INVALID_BUFFER_SIZE => {
                "too little device memory, "
            }
            codes::CL_OUT_OF_HOST_MEMORY => "too little host memory, ",
            _ => "",
        };
        Error::device(format_args!("{action} failed ({hint}{error})"))
    }
}
