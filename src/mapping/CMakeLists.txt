trailkeep_layer(mapping USES trail params LIBRARIES Boost::headers OpenSSL::Crypto)
