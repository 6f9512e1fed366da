# igraph reads GML and GraphML topologies. It is loaded on first use, so the build needs only its headers.
PACKAGES += libigraph-dev
