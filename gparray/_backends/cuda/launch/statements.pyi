# Only compiled code uses this module. Its interface is in the .pxd file.
