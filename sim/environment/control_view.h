// Presents a simulation as a mecsim_control at each control interval, and validates and applies the commands.
#pragma once

#include "sim/environment/dispatcher.h"

typedef struct ControlView ControlView;

// `callback` calls the user's function, and raises an error if that fails. It must call control_check_commands first.
ControlView *control_view_create(Dispatcher *dispatcher, bool scales_servers,
                                 void (*callback)(void *context, mecsim_control *control), void *context);
// Call after sim_begin_episode and dispatcher_begin_episode.
void control_view_begin_episode(ControlView *view);
// Raises the error of the first invalid command, if there was one.
void control_check_commands(const mecsim_control *control);
// Raises an input error at `location` unless the scenario allows the options. `subject` names their owner.
void control_check_options(const Scenario *scenario, InputLocation location, const char *subject, bool has_control,
                           bool scales_servers);
