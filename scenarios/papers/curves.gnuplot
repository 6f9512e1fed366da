# Draws learning curves from the CSV of curves.sql, as SVG. It is given:
#   data      the file
#   heading   the title
#   phase     'train' or 'test'
#   series    words, one for each curve
#   pattern   with a word in place of %s, a part of that curve's name
#   caption   with a word in place of %s, that curve's text in the legend
set terminal svg size 720,420 dynamic noenhanced font 'Helvetica,13' background 'white'
set datafile separator comma
set title heading font ',15'
set xlabel 'Training episodes' offset 0,0.7
set ylabel (phase eq 'test' ? 'Reward of a test episode' : 'Reward of a training episode')
set xrange [0:*] noextend
set border 3 linecolor '#5a6674'
set tics nomirror out scale 0.4
set grid linetype 1 linecolor '#e9edf1'
set key below reverse Left samplen 2 width 1
set style fill transparent solid 0.18 noborder

# Okabe and Ito's colours
hue(i) = word('#0072b2 #d55e00 #009e73 #555555', i)
reward(i, suffix) = strstrt(strcol('curve'), sprintf(pattern, word(series, i))) ? column(phase.suffix) : NaN
episode(i) = reward(i, '') == reward(i, '') ? column('episode') : NaN # other curves must not widen the axis

plot for [i = 1:3] data using (episode(i)):(reward(i, '_lowest')):(reward(i, '_highest')) \
       with filledcurves fillcolor rgb hue(i) notitle, \
     for [i = 1:words(series)] data using (episode(i)):(reward(i, '')) \
       with lines linewidth 2 linecolor rgb hue(i) dashtype 1 + (i > 3) title sprintf(caption, word(series, i))
