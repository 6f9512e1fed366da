// The two kinds of workflow in JSON. The top-level keys identify the dialect.
#pragma once

#include "sim/scenario/formats/json.h"
#include "sim/scenario/formats/workflow_builder.h"

JsonDialect create_wfformat_dialect(WorkflowBuilder *builder);
JsonDialect create_node_link_dialect(WorkflowBuilder *builder);
