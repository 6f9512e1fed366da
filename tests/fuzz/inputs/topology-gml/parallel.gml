graph [
  node [ id 0 label "Z&#252;rich" Latitude 47.37 Longitude 8.54 ]
  node [ id 1 label "Hub" lat 46.2 lon 6.1 ]
  node [ id 2 label "Hub" ]
  edge [ source 0 target 1 LinkSpeedRaw 1.0e9 ]
  edge [ source 0 target 1 dist 230 ]
  edge [ source 2 target 2 ]
]
