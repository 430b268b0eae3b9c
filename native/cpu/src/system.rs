//! How much memory this process may use.

use std::path::Path;

/// The machine's memory, or the container's limit if that is less.
pub fn memory() -> usize {
    const ASSUMED: usize = 4 << 30;
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = cgroup_limit(&groups, Path::new("/sys/fs/cgroup"));
    physical().into_iter().chain(limit).min().unwrap_or(ASSUMED)
}

/// The least limit of the process's control group and its ancestors, in either cgroup version. In a
/// container the group's own path may be missing, and the root is then the container's group.
fn cgroup_limit(groups: &str, root: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group: &Path| std::fs::read_to_string(mount.join(group).join(file)).ok();
        let texts = Path::new(group.trim_start_matches('/')).ancestors().filter_map(read);
        texts.filter_map(|text| text.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(unix)]
fn physical() -> Option<usize> {
    // SAFETY: `sysconf` takes any number, and touches no memory of ours.
    let ask = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    ask(libc::_SC_PHYS_PAGES)?.checked_mul(ask(libc::_SC_PAGESIZE)?)
}

#[cfg(windows)]
fn physical() -> Option<usize> {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
    let length = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: length, ..Default::default() };
    // SAFETY: the structure is writable, and states its own length.
    let known = unsafe { GlobalMemoryStatusEx(&mut status) } != 0;
    known.then_some(status.ullTotalPhys as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        cgroup_limit(groups, root.path())
    }

    #[test]
    fn an_ancestor_limits_its_groups() {
        let files = [("pod/app/memory.max", "max\n"), ("pod/memory.max", "1000\n")];
        assert_eq!(limit("0::/pod/app\n", &files), Some(1000));
        assert_eq!(limit("0::/other\n", &files), None);
    }

    #[test]
    fn a_version_1_container_sees_its_group_at_the_root() {
        let files = [("memory/memory.limit_in_bytes", "2000\n")];
        assert_eq!(limit("5:cpu:/x\n4:memory:/docker/abc\n", &files), Some(2000));
    }
}
