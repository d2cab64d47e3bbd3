//! The environment variables that the tests run under.
//!
//! Setting one is unsound while another thread may read any, as a driver does. The test runner has no hook before it
//! starts its threads, so the loader calls this, before `main`.

#[used]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static BEFORE_MAIN: extern "C" fn() = set_variables;

extern "C" fn set_variables() {
    // SAFETY: no other thread has started yet.
    unsafe {
        // Mesa's device-selection layer looks for a display, and prints an error where there is none.
        std::env::set_var("NODEVICE_SELECT", "1");
        // Inside `target/`, to keep out of the user's own cache.
        std::env::set_var("RUSHES_CACHE", concat!(env!("OUT_DIR"), "/test-cache"));
    }
}
