// An SQLite VFS that locks databases with open file description (OFD) locks.
//
// SQLite's default VFS uses POSIX locks, which belong to the process: they vanish when the host program closes any
// descriptor of the file, and they do not exclude a second copy of SQLite in the same process. OFD locks have neither
// fault, and conflict with POSIX locks on the same bytes, so other SQLite clients work with the file as usual.
#pragma once

// Registers the VFS on the first call, without making it the default. Returns its name.
const char *ofd_vfs_register();
