/* How each of the model's types looks in the store's JSON. docs/format.md says the same for users. */
#ifndef RIFFLE_STORE_FORMS_H
#define RIFFLE_STORE_FORMS_H

#include "sweep/store/json_form.h"

extern const json_form description_form, run_form, races_form, site_form, place_form, places_form,
    value_type_form, measures_form, findings_form, unexercised_form, coverage_form, provenance_form;

#endif
