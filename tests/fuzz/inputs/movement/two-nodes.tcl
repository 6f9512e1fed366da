$node_(0) set X_ 0
$node_(0) set Y_ 0
$node_(0) set Z_ 0
$ns_ at 3 "$node_(0) setdest 0 9 1.5"
$ns_ at 1 "$node_(0) setdest 30 40 10"
$god_ set-dist 0 1 2
$node_(1) set X_ 5
$node_(1) set Y_ -6 # rests
$ns_ at 3 "$node_(1) set X_ 8"
