use std::path::Path;

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

pub(super) fn open(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // The flag finds a DLL's neighbours only through a path of backslashes.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // SAFETY: opening runs the library's initialisers. Callers pass files that the user installed
    // or named as CUDA libraries, which is the trust that any use of CUDA needs.
    unsafe { Library::load_with_flags(path.as_os_str(), LOAD_WITH_ALTERED_SEARCH_PATH) }
        .map(Into::into)
}
