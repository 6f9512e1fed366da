# Workflow and trace files. JSON is parsed as a stream, since a tree of a large workflow takes many times its size.
LIBS += -lyajl -lexpat -lcgraph -lcsv -lz
PACKAGES += libyajl-dev libexpat1-dev libgraphviz-dev libcsv-dev zlib1g-dev
