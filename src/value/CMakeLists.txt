trailkeep_layer(value USES base LIBRARIES ICU::uc ICU::i18n Boost::json)
